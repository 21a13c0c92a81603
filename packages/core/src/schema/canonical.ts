import { isRecord } from "./json-schema";

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) =>
    isRecord(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
}

/** The SHA-256 of a text, in base64url. */
export function digest(text: string): string {
  // Loaded on demand, since many programs never need it.
  return process
    .getBuiltinModule("node:crypto")
    .createHash("sha256")
    .update(text)
    .digest("base64url");
}
