import { checkOptions, type OptionRules, optionRules, UsageError } from "../errors";
import type { AttemptScope } from "../execution/attempt-scope";
import type { Authorize, ToolRequest, WriteKind } from "../execution/policy";
import { ANSWER_TOOL } from "../messages/content";
import { ArgumentReader, type ReadableSchema } from "../schema/argument-reader";
import type { Finished } from "../schema/explicit-schema";
import { deepFreeze, type JsonSchema } from "../schema/json-schema";
import type { Arguments } from "../schema/parse-arguments";
import { ReaderSource } from "../schema/reader-source";
import type { Signature } from "../schema/signature";

/** What `@tool` and `llm.tool` take. */
export interface ToolOptions<Request = ToolRequest> {
  /** The name that the model sees. Defaults to the method's or function's own. */
  name?: string;
  /** Replaces the JSDoc text. */
  description?: string;
  /**
   * Whether the provider must hold the model to the schema. Unset: where it can. `true`: always,
   * or fail before the request. `false`: never. Arguments are validated here in any case.
   */
  strict?: boolean;
  /** How long the tool may take. Defaults to 60,000, and for a sub-agent to no limit. */
  timeoutMs?: number;
  /** Decides on each call, once its arguments are valid. It may be asked more than once. */
  authorize?: Authorize<Request>;
  /** Marks a tool that changes something. As a function, it decides for each call. */
  write?: WriteKind | ((request: Request) => WriteKind | Promise<WriteKind>);
  /** Declares that the tool changes nothing, which an MCP server then tells its clients. */
  readOnly?: boolean;
}

const TOOL_RULES: OptionRules = {
  name: optionRules.string,
  description: optionRules.string,
  strict: optionRules.flag,
  timeoutMs: optionRules.duration,
  authorize: optionRules.function,
  write: [
    '"confirm", "idempotent" or a function that returns one',
    (write) => write === "confirm" || write === "idempotent" || typeof write === "function",
  ],
  readOnly: optionRules.flag,
};
const DEFAULT_TIMEOUT_MS = 60_000;
// What every provider accepts.
const TOOL_NAME = /^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$/;

export function checkToolOptions(subject: string, options: ToolOptions): void {
  checkOptions(subject, options, TOOL_RULES);
  if (options.name !== undefined) checkName(options.name);
  if (options.readOnly && options.write !== undefined)
    throw new UsageError(
      `${subject} has an invalid readOnly. Give it only to a tool that has no write.`,
    );
  // An import cycle or a typo leaves these undefined, and the tool would run unguarded.
  for (const name of ["authorize", "write"] as const) {
    if (name in options && options[name] === undefined)
      throw new UsageError(
        `${subject} has ${name}: undefined. Give ${TOOL_RULES[name]![0]}, or leave the option out.`,
      );
  }
}

function checkName(name: string): string {
  if (name.startsWith(ANSWER_TOOL))
    throw new UsageError(
      `The tool name "${name}" is reserved for structured output. Choose another.`,
    );
  if (TOOL_NAME.test(name)) return name;
  throw new UsageError(
    `${JSON.stringify(name)} cannot be a tool's name. Set the name option to at most 64 ASCII ` +
      'letters, digits, "_" and "-", starting with a letter or "_".',
  );
}

/** A tool's schema, and how checked arguments reach its function. */
export interface Shape extends Omit<Signature, "bindings">, ReadableSchema {
  /** Whether a host has to supply some of its parameters. */
  readonly hasInjected?: boolean;
  /** Whether a chat's client runs it, and not this process. */
  readonly isClient?: boolean;
  finish?(args: Arguments): Finished | Promise<Finished>;
  toPositional(checked: Checked, scope: AttemptScope): unknown[];
}

/** Arguments that have passed every check. */
export interface Checked {
  readonly args: unknown;
  readonly wholes?: readonly unknown[];
  /** What the host has supplied, by position. */
  readonly injected?: readonly unknown[];
}

/** All that a tool is apart from its instance, so one is shared by every instance of a class. */
export class Definition extends ReaderSource {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  readonly strict: boolean | undefined;
  readonly timeoutMs: number;
  readonly authorize: ToolOptions["authorize"];
  readonly write: ToolOptions["write"];
  readonly readOnly: boolean;
  /** Unlike `reader`, it needs no classes, so it is ready at any time. */
  #jsonReader: ArgumentReader | undefined;

  constructor(
    readonly shape: Shape,
    readonly options: ToolOptions,
  ) {
    const name = checkName(options.name ?? shape.name);
    super(shape, `Tool "${name}" cannot build its arguments`);
    this.name = name;
    this.description = options.description ?? (shape.description || this.name);
    this.parameters = deepFreeze(shape.parameters);
    this.strict = options.strict;
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.authorize = options.authorize;
    this.write = options.write;
    this.readOnly = options.readOnly ?? false;
  }

  meaningOf(args: string): string {
    return (this.#jsonReader ??= new ArgumentReader(this.shape, [])).meaningOf(args);
  }
}

/** The shape of a method or function whose parameters the compiler has read. */
export function shapeOf(signature: Signature): Shape {
  return {
    ...signature,
    hasInjected: signature.bindings.some(({ kind }) => kind === "injected"),
    toPositional(checked, scope): unknown[] {
      const args = checked.args as Arguments;
      // A parameter may be called "constructor" or "toString".
      const valueOf = (name: string): unknown =>
        Object.hasOwn(args, name) ? args[name] : undefined;
      const values: unknown[] = [];
      for (const binding of signature.bindings) {
        if (binding.kind === "context") values.push(scope.context());
        else if (binding.kind === "injected") values.push(checked.injected![values.length]);
        else if (checked.wholes?.[values.length]) values.push(checked.wholes[values.length]);
        else if (binding.kind === "destructured") {
          const given = binding.fields.filter((field) => Object.hasOwn(args, field));
          values.push(Object.fromEntries(given.map((field) => [field, args[field]])));
        } else if (binding.kind === "named") values.push(valueOf(binding.name));
        else return values.concat(valueOf(binding.name) ?? []);
      }
      return values;
    },
  };
}
