/** What the model does next, in no protocol in particular. */
export interface Turn {
  thought?: string;
  text?: string;
  calls?: [name: string, args: unknown][];
  stop?: "max_tokens" | "refusal";
}

/** What a request told the model, in no protocol in particular. */
export interface Seen {
  tools: { name: string; strict: boolean; schema: any }[];
  /** The results in the last message, in the order of their calls. */
  results: string[];
}

/** One protocol, as its real server speaks it. */
export interface Vendor {
  /** Throws at what the real server refuses. */
  read(body: any, state: State): Seen;
  whole(turn: Turn, state: State): object;
  /** The last event is the one that completes the reply. */
  events(turn: Turn, state: State): object[];
}

/** The reasoning state that a server has handed out, by the id or name of the call that followed it. */
export interface State {
  signatures: Map<string, string>;
  sign(): string;
  nextId(): number;
}

export function refuseUnless(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}

export const argsText = (args: unknown) => (typeof args === "string" ? args : JSON.stringify(args));

/** Text in small deltas. */
export const pieces = (text = "") => text.match(/.{1,5}/gsu) ?? [];

/** Calls `check` on every node of a schema. */
export function eachNode(schema: any, check: (node: any) => void) {
  if (typeof schema !== "object") return;
  check(schema);
  const children = [schema.properties, schema.$defs, schema.anyOf, schema.prefixItems].flatMap(
    (each) => Object.values(each ?? {}),
  );
  for (const child of [...children, schema.items, schema.additionalProperties])
    eachNode(child, check);
}
