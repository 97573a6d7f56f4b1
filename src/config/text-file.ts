const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Drops a BOM. Throws on another encoding, which would otherwise garble a prompt or a password unseen. */
export function decodeText(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** Ends a sentence about a file. Node's own messages hold absolute paths, so only the code is used. */
export function whyUnreadable(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return 'is not UTF-8 text. Save it as UTF-8.';
  if (code === 'ENOENT') return 'does not exist.';
  if (code === 'EACCES' || code === 'EPERM') return "cannot be read. Give the service's user permission to read it.";
  return `cannot be read (${code}).`;
}
