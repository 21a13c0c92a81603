import type { Signature, SignatureQuery } from "toolscope";
import type { Docs } from "../docs/comment";
import type { Problem } from "../problem";
import { readResult, type ResultReading } from "../results/shape";
import type { Locator } from "../stamp/locator";
import { positionOf } from "../syntax";
import type { ts } from "../typescript";
import { type ClassSource, sourceOfClass } from "./class-sources";
import type { KnownOptions } from "./options";
import { readSignature } from "./signature";

/** A class with tools, one `llm.tool(fn)` call, or a format. A format is read as one tool. */
export interface Site {
  /** Set for a class that is used as a format, and for an `llm.format<T>()` call. */
  readonly format?: SignatureQuery["format"];
  /** Set for a class that has class-transformer's decorators. Such a site has no tools. */
  readonly decorated?: boolean;
  /** Tells calls on one line apart. */
  readonly columns?: readonly [first: number, last: number] | undefined;
  /** Whether another class of its file has its name. */
  readonly hasNamesake?: boolean;
  /** The class's or function's own name, or "". */
  readonly name: string;
  readonly lines: readonly [first: number, last: number];
  readonly locator: Locator;
  readonly tools: readonly FoundTool[];
}

export interface FoundTool {
  /** The key of a method. Absent for a free function. */
  readonly member?: string;
  /** Where the method or call is written. */
  readonly position: Omit<Problem, "message">;
  /** Set where the site is a subclass that fixes the type arguments of the method's class. */
  readonly inherited?: boolean;
  /** Set where its class is abstract, so that only subclasses are offered. */
  readonly abstract?: boolean;
  /** Set where its class has type parameters, so that a subclass may have a version of its own. */
  readonly ofGenericClass?: boolean;
  /** Set where a class may be some other library's `format`, so that its problems do not stop a build. */
  readonly doubtful?: boolean;
  readonly options: KnownOptions;
  readonly outcome: Outcome;
}

export interface Described {
  readonly signature: Signature;
  /** In the order of the signature's `classes`. */
  readonly classSources: readonly ClassSource[];
  /** A tool's return type. It is a function, and so is left out of the cache. */
  readonly result?: () => ResultReading;
}

export type Outcome = Described | { readonly problems: readonly Problem[] };

export interface Callable {
  readonly name: string;
  readonly declaration: ts.SignatureDeclaration;
  readonly docs: Docs;
  /** The parameters' types, where a subclass has fixed them. */
  readonly instantiated?: ts.Signature | undefined;
  /** For a free call: the type of its request, in place of what its prompt function returns. */
  readonly returns?: ts.Type | undefined;
}

/** The type of a format's answer. */
export interface AnswerType {
  readonly name: string;
  readonly declaration: ts.Node;
  readonly answer: ts.Type;
  readonly written: ts.TypeNode | undefined;
}

export type Subject = Callable | AnswerType;

/** @param site Where the stamp will stand, from which the parameters' classes must be reachable. */
export function describeSubject(program: ts.Program, subject: Subject, site: ts.Node): Outcome {
  const read = readSignature(program.getTypeChecker(), subject);
  if ("problems" in read) return read;
  const classSources: ClassSource[] = [];
  for (const declaration of read.classes) {
    const source = sourceOfClass(program, declaration, site);
    if (!source) {
      const message =
        `${"answer" in subject ? `Format ${subject.name}` : `Tool "${subject.name}"`} takes ${declaration.name ? `the class ${declaration.name.text}` : "a class with no name"}, which cannot be reached from ` +
        "here at run time. Export it by name from the top level of a module (for a package, from an entry that is imported), or use an interface.";
      return { problems: [{ ...positionOf(subject.declaration), message }] };
    }
    classSources.push(source);
  }
  if ("answer" in subject) return { signature: read.signature, classSources };
  const result = readResult(program.getTypeChecker(), subject);
  const signature = {
    ...read.signature,
    ...(result.shape.root !== "unknown" && { result: result.shape }),
  };
  return { signature, classSources, result: () => result };
}
