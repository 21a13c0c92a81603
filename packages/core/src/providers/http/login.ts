/**
 * Whether a URL's user or password is badly escaped. After a bare "#" or "?" in a password, the user is
 * read as the host, and would be looked up and named in errors.
 */
export function hasBrokenLogin({ username, password, search, hash }: URL): boolean {
  try {
    decodeURIComponent(username + password);
    return hash.includes("@") || /^[^=]*@/.test(search);
  } catch {
    return true;
  }
}
