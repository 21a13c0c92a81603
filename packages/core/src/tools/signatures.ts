import { SchemaError } from "../errors";
import type { Signature, SignatureAnswer, SignatureQuery } from "../schema/signature";

// The static methods that `toolscope build` adds to a class.
const TOOL_STAMP = "toolscope:signature";
const FORMAT_STAMP = "toolscope:format";

// The second is the compiler's name in an install from git.
const COMPILER_ENTRIES = ["@toolscope/compiler/lookup", "toolscope/compiler/lookup"];

interface Compiler {
  findSignature(query: SignatureQuery): SignatureAnswer;
}

let compiler: Compiler | undefined;

/** Where `tool` was applied. The trace is costly to format, so it is read only without a stamp. */
export interface CallSite {
  readonly stack?: string;
  readonly declaredAt: number;
}

export function captureCallSite(above: (...args: never[]) => unknown, frames = 12): CallSite {
  const site: CallSite = { declaredAt: Date.now() };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = frames;
  Error.captureStackTrace(site, above);
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

/** Puts off work, such as finding a signature, until it is first needed. */
export function once<Value>(make: () => Value): () => Value {
  let made: Value | undefined;
  return () => (made ??= make());
}

/** @param member A tool's key. Without one, it gives the class's signature as a format. */
export function stampedSignature(owner: object, member?: string): Signature | undefined {
  const stamp = member === undefined ? FORMAT_STAMP : TOOL_STAMP;
  if (!Object.hasOwn(owner, stamp)) return undefined;
  const stamped = (
    owner as Record<typeof stamp, (member?: string) => Signature | string | undefined>
  )[stamp](member);
  if (typeof stamped === "string") throw new SchemaError(stamped);
  return stamped;
}

/** Reads a signature from the source, which is how development works with no build step. */
export function askCompiler(site: CallSite, tool: Omit<SignatureQuery, keyof CallSite>): Signature {
  const { member, format } = tool;
  const owner = tool.owner.name;
  const query = { ...tool, stack: site.stack ?? "", declaredAt: site.declaredAt };
  const answer = (compiler ??= loadCompiler())?.findSignature(query) ?? {
    problem:
      "This code was not stamped, and the compiler is not installed. Run `toolscope build` after " +
      "tsc, or for development install @toolscope/compiler." +
      (format === "class" ? ` For a class from a package, write llm.format<${owner}>().` : ""),
  };
  if ("signature" in answer) return answer.signature;
  const subject = member === undefined ? owner : `${owner}.${member.replace(/^static /, "")}`;
  const kind = format ? "Format" : "Tool";
  throw new SchemaError(`${kind} ${subject || "(anonymous)"} has no schema. ${answer.problem}`);
}

function loadCompiler(): Compiler | undefined {
  // Loaded this way, the compiler stays out of bundles.
  const modules = globalThis.process?.getBuiltinModule?.("node:module");
  if (!modules) return undefined;
  const app = `${process.cwd()}/`;
  for (const base of typeof __filename === "string" ? [__filename, app] : [app]) {
    const load = modules.createRequire(base);
    for (const entry of COMPILER_ENTRIES) {
      let file: string;
      try {
        file = load.resolve(entry);
      } catch {
        continue;
      }
      return load(file) as Compiler;
    }
  }
  return undefined;
}
