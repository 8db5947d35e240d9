// Hubs behind one origin's prefixes share its storage.
const key = `gridsig token ${location.pathname}`;

export function storedToken(): string | undefined {
  try {
    return sessionStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function storeToken(token: string | undefined): void {
  try {
    if (token === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, token);
  } catch {
    // Where storage is forbidden, a reload asks again.
  }
}
