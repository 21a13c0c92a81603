// Optional peers. Bundlers accept a missing package only if `require` stands inside a `try`.

let validator: typeof import("class-validator") | undefined;
let transformer: typeof import("class-transformer") | undefined;

export function loadClassValidator(): typeof import("class-validator") {
  try {
    return (validator ??= require("class-validator") as typeof import("class-validator"));
  } catch (cause) {
    throw missingPeer("class-validator", cause);
  }
}

export function loadClassTransformer(): typeof import("class-transformer") {
  try {
    return (transformer ??= require("class-transformer") as typeof import("class-transformer"));
  } catch (cause) {
    throw missingPeer("class-transformer", cause);
  }
}

function missingPeer(name: string, cause: unknown): Error {
  return new Error(
    `its class relies on ${name}, which Toolscope cannot load. Install it beside toolscope; in a bundle, include both or leave out both.`,
    { cause },
  );
}
