import {
  type ArgumentFault,
  errorNamed,
  ToolArgumentsError,
  ToolCancelledError,
  ToolDeniedError,
  type ToolExecutionError,
  ToolNotFoundError,
  ToolTimeoutError,
  ToolUnauthorizedError,
} from "../errors";
import { withoutUndefined } from "../schema/json-schema";

/** What is saved of a tool's failure. The message and cause are not, as they may hold secrets. */
export interface SavedError {
  readonly kind: string;
  readonly faults?: readonly ArgumentFault[] | undefined;
  readonly timeoutMs?: number | undefined;
  readonly started?: boolean | undefined;
}

const CLASSES = {
  ToolArgumentsError,
  ToolCancelledError,
  ToolDeniedError,
  ToolNotFoundError,
  ToolTimeoutError,
  ToolUnauthorizedError,
};

export function saveError(error: Error): SavedError {
  const kind = Object.entries(CLASSES).find(([, Class]) => error instanceof Class)?.[0];
  const { faults, timeoutMs, started } = error as Partial<SavedError>;
  if (kind === undefined) return { kind: "ToolExecutionError", started };
  return { kind, faults, timeoutMs, started };
}

/** An error of the same class, whose message is what the model was told. */
export function loadError(
  { kind, faults, timeoutMs, started }: SavedError,
  toolName: string,
  notice: string,
): ToolExecutionError {
  const name = Object.hasOwn(CLASSES, kind) ? kind : "ToolExecutionError";
  const fields = withoutUndefined({ toolName, faults, timeoutMs, started });
  return errorNamed(name, notice, fields) as ToolExecutionError;
}
