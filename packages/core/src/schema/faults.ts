import type { OutputUnit } from "@cfworker/json-schema";
import type { ArgumentFault } from "../errors";
import { type JsonSchema, nodeAt, pointerKeys } from "./json-schema";

// Faults are sent to the model, which chose the keys.
const MAX_KEY_LENGTH = 80;

/** Writes `["lines", 0, "sku"]` as `lines[0].sku`. */
export function formatPath(keys: readonly PropertyKey[]): string {
  return keys
    .map((key, position) => {
      const text = String(key).slice(0, MAX_KEY_LENGTH);
      if (/^\d+$/.test(text)) return `[${text}]`;
      if (!/^[\p{L}_$][\p{L}\d_$]*$/u.test(text)) return `[${JSON.stringify(text)}]`;
      return position === 0 ? text : `.${text}`;
    })
    .join("");
}

// These only say that a member failed, and the member's own error follows.
const SUMMARY =
  /^(\$ref|allOf|if|(additional|pattern|unevaluated)?[pP]roperties|(prefix|unevaluated)?[iI]tems)$/;

/** Turns the validation library's errors into one fault for each thing to correct. */
export function toFaults(errors: readonly OutputUnit[], root: JsonSchema): ArgumentFault[] {
  const faults = new Map<string, ArgumentFault>();
  for (const error of errors) {
    if (SUMMARY.test(error.keyword)) continue;
    const fault = toFault(error, root);
    faults.set(`${fault.path}\n${fault.message}`, fault);
  }
  return [...faults.values()];
}

function toFault(
  { keyword, keywordLocation, instanceLocation, error }: OutputUnit,
  root: JsonSchema,
): ArgumentFault {
  const keys = pointerKeys(instanceLocation);
  let message = error.replace(/^Instance /, "").replace(/\.$/, "");
  switch (keyword) {
    case "required":
      keys.push(error.slice(error.indexOf('"') + 1, error.lastIndexOf('"')));
      message = "is required";
      break;
    case "false":
      message = "is not declared; leave it out";
      break;
    case "type":
      message = message
        .replace(/^type "(\w+)" is invalid\. Expected "(.*)"$/, "must be $2, not $1")
        .replaceAll('", "', " or ");
      break;
    case "enum":
    case "const":
      message = message
        .replace("does not match any", "must be one")
        .replace("does not match", "must be");
      break;
    case "anyOf":
      message = "matches none of its allowed forms; correct the faults of one form";
      break;
    case "pattern": {
      const pattern: unknown = nodeAt(root, keywordLocation);
      message = `must match ${typeof pattern === "string" ? `/${pattern}/` : "its pattern"}`;
    }
  }
  return { path: formatPath(keys), message };
}
