/** An id of this form is safe in a header, a variable and a command's argument. */
export const USER_ID = /^[A-Za-z0-9][A-Za-z0-9_.@:|+=-]{0,127}$/;
export const USER_ID_RULE =
  "A user's id has 1 to 128 letters, digits and any of _ . @ : | + = -, and starts with a letter or digit.";
