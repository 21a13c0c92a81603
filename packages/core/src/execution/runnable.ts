import type { Host } from "../environment/host";
import { brand } from "../errors";
import type { Member } from "../tools/declarations";
import type { Definition } from "../tools/definition";
import type { AttemptScope } from "./attempt-scope";

/** A tool's definition with the code to run. Only the pipeline calls `invoke`. */
export interface Runnable {
  readonly self?: object;
  /** Set for a `@tool` method. */
  readonly member?: Member;
  /** Set for a method that was listed by its class. Throws if the host has no instance of that. */
  factoryIn?(host: Host | undefined): () => Promise<Runnable>;
  /** Set where the tool is a call. */
  readonly subAgent?: SubAgent | undefined;
  definition(): Definition;
  invoke(args: unknown[]): unknown;
}

/** The tool, once its instance and its parameters' classes are found. A failure is the app's fault, so it rejects. */
export function readied(tool: Runnable, host: Host | undefined): Runnable | Promise<Runnable> {
  const prepared = (bound: Runnable): Runnable | Promise<Runnable> =>
    bound
      .definition()
      .prepare()
      ?.then(() => bound) ?? bound;
  return tool.factoryIn ? tool.factoryIn(host)().then(prepared) : prepared(tool);
}

/** The tools that may run, by name. */
export type Offered = ReadonlyMap<string, Runnable>;

/** How a tool that is a call holds its own conversation. */
export interface SubAgent {
  /** Starts or goes on with it, and gives its answer. It rejects with a `Suspension` where it has to wait. */
  run(tool: Runnable, args: unknown[], scope: AttemptScope): Promise<unknown>;
  /** Loads the conversation that was saved with the scope's call. */
  load(tool: Runnable, args: unknown[], scope: AttemptScope): Promise<void>;
}

/** A sub-agent has stopped where it can go on later, so its call stays open and `error` stops the outer run. */
export class Suspension {
  constructor(readonly error: unknown) {}
}

brand({ Suspension });
