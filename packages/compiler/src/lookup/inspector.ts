// Node's in-process inspector knows things about a function that nothing else tells.
import type { Debugger, Runtime, Session } from "node:inspector";
import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const SLOT = "toolscope:slot";

type Answer = Runtime.GetPropertiesReturnType &
  Debugger.GetScriptSourceReturnType &
  Runtime.QueryObjectsReturnType;

interface Inspection {
  readonly session: Session;
  /** How the inspector knows the function. */
  readonly objectId: string | undefined;
  post(method: string, params?: object): Answer;
  /** One of the function's hidden properties, such as `[[Scopes]]`. */
  internal(name: string): Runtime.RemoteObject | undefined;
  /** The real object behind a remote one. */
  unwrap(remote: Runtime.RemoteObject): unknown;
}

function inspect<Result>(
  fn: unknown,
  read: (inspection: Inspection) => Result,
): Result | undefined {
  if (!process.features.inspector || process.versions.bun || typeof fn !== "function")
    return undefined;
  const session = new (process.getBuiltinModule("node:inspector").Session)();
  const post = (method: string, params?: object): Answer => {
    let answer: unknown;
    // An in-process session answers before post() returns.
    session.post(method, params, (_error, result) => (answer = result));
    return answer as Answer;
  };
  const holder: unknown[] = [fn];
  const globals = globalThis as Record<string, unknown>;
  const evaluate = (member: string, contextId: number | undefined): string | undefined =>
    (
      post("Runtime.evaluate", { expression: `globalThis["${SLOT}"]${member}`, contextId })
        ?.result as (Runtime.RemoteObject & Answer["result"]) | undefined
    )?.objectId;

  session.connect();
  try {
    globals[SLOT] = holder;
    // Jest runs the app in a context of its own, and the heap is searched one context at a time.
    const contextId = evaluate("", undefined) ? undefined : (sandboxId ??= ownContextId(session));
    const objectId = evaluate("[0]", contextId);
    const { internalProperties = [] } = post("Runtime.getProperties", {
      objectId,
      ownProperties: true,
    });
    return read({
      session,
      objectId,
      post,
      internal: (name) => internalProperties.find((property) => property.name === name)?.value,
      unwrap(remote) {
        post("Runtime.callFunctionOn", {
          objectId: evaluate("", contextId),
          functionDeclaration: "function (value) { this.push(value); }",
          arguments: [{ objectId: remote.objectId }],
        });
        return holder.pop();
      },
    });
  } finally {
    delete globals[SLOT];
    session.disconnect();
  }
}

let sandboxId: number | undefined;

/** Read from a new script, since trying each context would crash Node on one that has been collected. */
function ownContextId(session: Session): number | undefined {
  let contextId: number | undefined;
  session.post("Debugger.enable");
  session.once("Debugger.scriptParsed", ({ params }) => (contextId = params.executionContextId));
  // oxlint-disable-next-line typescript/no-implied-eval -- It is compiled and never run.
  Function(`// ${Math.random()}`);
  session.post("Debugger.disable");
  return contextId;
}

/** The class that `fn` knows as `name`. The engine keeps only what is exported or used in some function. */
export function capturedClass(fn: unknown, name: string): unknown {
  return inspect(fn, (inspection) => {
    const propertiesOf = (
      object: Runtime.RemoteObject | undefined,
    ): Runtime.PropertyDescriptor[] =>
      object?.objectId
        ? inspection.post("Runtime.getProperties", {
            objectId: object.objectId,
            ownProperties: true,
          }).result
        : [];
    for (const { value: scope } of propertiesOf(inspection.internal("[[Scopes]]"))) {
      if (scope?.description === "Global") continue;
      const found = propertiesOf(scope).find((property) => property.name === name)?.value;
      if (found?.type === "function") return inspection.unwrap(found);
    }
    return undefined;
  });
}

/** Every class of this name that the program still holds, or undefined if the engine does not tell. It costs a garbage collection. */
export function liveClasses(name: string): unknown[] | undefined {
  // Compilers number a name that shadows another.
  const isNamed = (own: unknown): boolean =>
    typeof own === "string" && own.startsWith(name) && /^\d*$/.test(own.slice(name.length));
  const all = inspect(Function.prototype, (inspection) =>
    inspection.unwrap(
      inspection.post("Runtime.queryObjects", { prototypeObjectId: inspection.objectId }).objects,
    ),
  );
  const functions = Array.from((all ?? []) as object[]);
  if (!functions.includes(liveClasses)) return undefined;
  return functions.filter(
    (each) =>
      typeof each === "function" &&
      isNamed(Object.getOwnPropertyDescriptor(each, "name")?.value) &&
      Function.prototype.toString.call(each).startsWith("class"),
  );
}

export interface Definition {
  /** Undefined where the script has no file. */
  readonly file: string | undefined;
  readonly script: string;
  readonly line: number;
  readonly column: number;
}

/** The code that really runs, after any loader, and where in it `fn` is defined. */
export function definitionOf(fn: unknown): Definition | undefined {
  return inspect(fn, (inspection) => {
    const location = inspection.internal("[[FunctionLocation]]")?.value as
      Debugger.Location | undefined;
    if (!location) return undefined;
    let url = "";
    inspection.session.on("Debugger.scriptParsed", ({ params }) => {
      if (params.scriptId === location.scriptId) url = params.url;
    });
    inspection.post("Debugger.enable");
    const { scriptSource } = inspection.post("Debugger.getScriptSource", {
      scriptId: location.scriptId,
    });
    const file = url.startsWith("file:")
      ? fileURLToPath(url)
      : isAbsolute(url)
        ? resolve(url)
        : undefined;
    return {
      file,
      script: scriptSource,
      line: location.lineNumber,
      column: location.columnNumber ?? 0,
    };
  });
}
