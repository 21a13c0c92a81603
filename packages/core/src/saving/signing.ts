import { RestoreError, UsageError } from "../errors";
import { canonicalJson, digest } from "../schema/canonical";

const MIN_SECRET_LENGTH = 16;

// Loaded on demand, since most programs never save.
const nodeCrypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");

/** The signature covers the values and not the text, so it survives a store that reorders keys. */
function signatureOf(saved: object, secret: string | undefined): string {
  if (typeof secret !== "string" || secret.length < MIN_SECRET_LENGTH) {
    throw new UsageError(
      `The secret is missing or too short. Give at least ${MIN_SECRET_LENGTH} random characters.`,
    );
  }
  return nodeCrypto()
    .createHmac("sha256", secret)
    .update(canonicalJson({ ...saved, signature: undefined }))
    .digest("base64url");
}

export function sign(saved: object, secret: string | undefined): object {
  return { ...saved, signature: signatureOf(saved, secret) };
}

export function verify(saved: { signature?: unknown }, secret: string | undefined): void {
  // Hashing both gives them one length, which the comparison needs.
  const [expected, given] = [signatureOf(saved, secret), String(saved.signature)].map((text) =>
    Buffer.from(digest(text)),
  );
  if (nodeCrypto().timingSafeEqual(expected!, given!)) return;
  throw new RestoreError(
    saved.signature === undefined
      ? "The saved response is not signed, but a secret was given. Save it with response.save({ secret })."
      : "The saved response does not match its signature. It was changed, or signed with another secret; do not use it.",
  );
}
