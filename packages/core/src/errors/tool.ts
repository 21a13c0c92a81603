import { LLMError } from "./base";

/** Throw this from a tool to tell the model what went wrong. No other error's text reaches it. */
export class ToolError extends LLMError {
  override name = "ToolError";
}

/** The model called a tool that was not offered to it. */
export class ToolNotFoundError extends ToolError {
  override name = "ToolNotFoundError";

  constructor(
    readonly toolName: string,
    offered: readonly string[],
  ) {
    super(
      `There is no tool named ${JSON.stringify(toolName.slice(0, 100))}. ` +
        (offered.length > 0 ? `Use one of: ${offered.join(", ")}.` : "No tools were offered."),
    );
  }
}

/** A tool call failed. Where the tool threw, `cause` is what it threw. */
export class ToolExecutionError extends ToolError {
  override name = "ToolExecutionError";
  /** True where the tool may have had its effect all the same, as when a connection broke under it. */
  declare readonly started?: boolean;

  constructor(
    readonly toolName: string,
    message: string,
    options?: ErrorOptions & { readonly started?: boolean },
  ) {
    super(message, options);
    if (options?.started) this.started = true;
  }

  /** Mirascope's name for `cause`. */
  get toolException(): unknown {
    return this.cause;
  }
}

/** One thing that is wrong with a call's arguments, or with an answer. */
export interface ArgumentFault {
  /** Where, such as `lines[0].quantity`. Empty for the value as a whole. */
  readonly path: string;
  readonly message: string;
}

const MAX_LISTED_FAULTS = 20;

/** One line for each fault. `whole` stands for the empty path. */
export function listFaults(faults: readonly ArgumentFault[], whole: string): string {
  const lines = faults
    .slice(0, MAX_LISTED_FAULTS)
    .map(({ path, message }) => `- ${path || whole}: ${message}`);
  if (faults.length > lines.length) lines.push(`- and ${faults.length - lines.length} more`);
  return lines.join("\n");
}

/** The arguments were refused, so the tool did not run. */
export class ToolArgumentsError extends ToolExecutionError {
  override name = "ToolArgumentsError";

  constructor(
    toolName: string,
    readonly faults: readonly ArgumentFault[],
    options?: ErrorOptions,
  ) {
    super(
      toolName,
      `Tool "${toolName}" did not run, because its arguments are invalid:\n${listFaults(faults, "(arguments)")}\n` +
        "Correct them and call it again.",
      options,
    );
  }
}

/** The tool did not finish in time. It may still have had its effect. */
export class ToolTimeoutError extends ToolExecutionError {
  override name = "ToolTimeoutError";

  constructor(
    toolName: string,
    readonly timeoutMs: number,
  ) {
    super(
      toolName,
      `Tool "${toolName}" did not finish within ${timeoutMs} ms, so its outcome is unknown. ` +
        "Check whether it took effect before calling it again.",
    );
  }
}

/** An `authorize` function refused the call, so the tool did not run. `cause` is what it threw. */
export class ToolUnauthorizedError extends ToolExecutionError {
  override name = "ToolUnauthorizedError";

  constructor(toolName: string, reason: string | undefined, options?: ErrorOptions) {
    super(
      toolName,
      `Tool "${toolName}" did not run, because this call is not authorized${ending(reason)}`,
      options,
    );
  }
}

/** The call needed confirmation and did not get it, so the tool did not run. */
export class ToolDeniedError extends ToolExecutionError {
  override name = "ToolDeniedError";

  constructor(toolName: string, reason: string | undefined) {
    super(
      toolName,
      `Tool "${toolName}" did not run, because this call was denied${ending(reason)}`,
    );
  }
}

/** The call was closed before it had a result. */
export class ToolCancelledError extends ToolExecutionError {
  override name = "ToolCancelledError";

  /** @param started Whether the tool had started, so that it may have had its effect. */
  constructor(
    toolName: string,
    override readonly started: boolean,
    reason: string,
  ) {
    super(
      toolName,
      started
        ? `Tool "${toolName}" was interrupted, so its outcome is unknown${ending(reason)}`
        : `Tool "${toolName}" was not started${ending(reason)}`,
    );
  }
}

function ending(reason: string | undefined): string {
  return reason ? `: ${reason}` : ".";
}
