import { RestoreError } from "../errors";
import { toFaults } from "../schema/faults";
import { isRecord } from "../schema/json-schema";
import { Validator } from "../schema/validator";
import { SAVED_FORMAT, SAVED_VERSION, type SavedResponse } from "./form";
import { SAVED_SCHEMA } from "./schema";
import { verify } from "./signing";

let validator: Validator | undefined;

/** Parses a saved response, and checks its version, its signature and its shape. */
export function readSaved(given: string | object, options: { secret?: string }): SavedResponse {
  let saved: unknown;
  try {
    // An editor may have put a byte-order mark first.
    saved = JSON.parse(typeof given === "string" ? given.trimStart() : JSON.stringify(given));
  } catch {
    throw new RestoreError(
      "The saved response is not complete JSON; it may have been cut short. Load the whole text that was saved.",
    );
  }
  if (
    !isRecord(saved) ||
    saved.format !== SAVED_FORMAT ||
    typeof saved.version !== "number" ||
    saved.version < 1
  ) {
    throw new RestoreError(
      "This is not a saved response. Give llm.restore the text of JSON.stringify(response) or response.save().",
    );
  }
  if (saved.version > SAVED_VERSION) {
    throw new RestoreError(
      `The saved response has format version ${saved.version}, and this Toolscope reads up to ${SAVED_VERSION}. Upgrade toolscope.`,
    );
  }
  if ("secret" in options) verify(saved, options.secret);
  else if ("signature" in saved)
    throw new RestoreError(
      "The saved response is signed. Give llm.restore its { secret }, so that it is checked.",
    );

  const current = saved.version === 1 ? fromVersion1(saved) : saved;
  validator ??= new Validator(SAVED_SCHEMA);
  const [fault] = toFaults(validator.errors(current, { firstOnly: true }), validator.root);
  if (fault) throw damaged(`${fault.path} ${fault.message}`);
  return current as unknown as SavedResponse;
}

/** Version 1 did not record these. */
function fromVersion1(saved: Record<string, unknown>): object {
  const copyId = isRecord(saved.reply) ? saved.reply.id : undefined;
  return { ...saved, middlewareCount: 0, hasHost: false, copyId: copyId ?? "", unknownWrites: [] };
}

export function damaged(detail: string, options?: ErrorOptions): RestoreError {
  return new RestoreError(
    `The saved response is damaged: ${detail.replace(/\.$/, "")}. Load it as it was saved.`,
    options,
  );
}
