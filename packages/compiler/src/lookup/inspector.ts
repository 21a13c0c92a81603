// Node's in-process inspector knows two things about a function that nothing else tells.
import type { Debugger, Runtime } from "node:inspector";

const SLOT = "toolscope:slot";

type Answer = Runtime.GetPropertiesReturnType & Debugger.GetScriptSourceReturnType;

interface Inspection {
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
  // Jest gives the app a global object of its own, and the inspector evaluates in Node's.
  const realm = process.getBuiltinModule("node:vm").runInThisContext("globalThis") as Record<
    string,
    unknown
  >;

  session.connect();
  try {
    realm[SLOT] = fn;
    const { objectId } = post("Runtime.evaluate", { expression: `globalThis["${SLOT}"]` })
      .result as Runtime.RemoteObject & Answer["result"];
    const { internalProperties = [] } = post("Runtime.getProperties", {
      objectId,
      ownProperties: true,
    });
    return read({
      post,
      internal: (name) => internalProperties.find((property) => property.name === name)?.value,
      unwrap(remote) {
        const holder: unknown[] = (realm[SLOT] = []);
        const target = post("Runtime.evaluate", { expression: `globalThis["${SLOT}"]` })
          .result as Runtime.RemoteObject & Answer["result"];
        post("Runtime.callFunctionOn", {
          objectId: target.objectId,
          functionDeclaration: "function (value) { this.push(value); }",
          arguments: [{ objectId: remote.objectId }],
        });
        return holder[0];
      },
    });
  } finally {
    delete realm[SLOT];
    session.disconnect();
  }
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

/** The code that really runs, after any loader, and where in it `fn` is defined. */
export function definitionOf(
  fn: unknown,
): { script: string; line: number; column: number } | undefined {
  return inspect(fn, (inspection) => {
    const location = inspection.internal("[[FunctionLocation]]")?.value as
      Debugger.Location | undefined;
    if (!location) return undefined;
    inspection.post("Debugger.enable");
    const { scriptSource } = inspection.post("Debugger.getScriptSource", {
      scriptId: location.scriptId,
    });
    return { script: scriptSource, line: location.lineNumber, column: location.columnNumber ?? 0 };
  });
}
