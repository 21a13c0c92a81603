import { type ArgumentFault, errorNamed, type ToolExecutionError } from "../errors";
import { withoutUndefined } from "../schema/json-schema";

/** What is saved of a tool's failure. The message and cause are not, as they may hold secrets. */
export interface SavedError {
  readonly kind: string;
  readonly faults?: readonly ArgumentFault[] | undefined;
  readonly timeoutMs?: number | undefined;
  readonly started?: boolean | undefined;
}

const KINDS = /^Tool(Arguments|Cancelled|Denied|NotFound|Timeout|Unauthorized)Error$/;

export function saveError(error: Error): SavedError {
  const { faults, timeoutMs, started } = error as Partial<SavedError>;
  if (!KINDS.test(error.name)) return { kind: "ToolExecutionError", started };
  return { kind: error.name, faults, timeoutMs, started };
}

/** An error of the same class, whose message is what the model was told. */
export function loadError(
  { kind, faults, timeoutMs, started }: SavedError,
  toolName: string,
  notice: string,
): ToolExecutionError {
  const name = KINDS.test(kind) ? kind : "ToolExecutionError";
  const fields = withoutUndefined({ toolName, faults, timeoutMs, started });
  return errorNamed(name, notice, fields) as ToolExecutionError;
}
