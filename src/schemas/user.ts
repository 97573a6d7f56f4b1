/** An id of this form is safe in a header, a variable and a command's argument. */
export const USER_ID = /^[A-Za-z0-9][A-Za-z0-9_.@:|+=-]{0,127}$/;
