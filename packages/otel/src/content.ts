import { types } from "node:util";
import { llm } from "toolscope";

const SECRET_KEY = /api[-_]?key|authorization|password|secret|^deps$/i;
const DATA_URL = /^data:[^,]{0,100};base64,/;
const MAX_DEPTH = 16;
const TEXTS_PER_ATTRIBUTE = 4;
const CUT = "…";

/** Turns what the application asked to record into bounded text, with no bytes and no `deps`. */
export class Content {
  constructor(private readonly maxTextLength = 4096) {}

  /** About how many characters one attribute may have. */
  get room(): number {
    return this.maxTextLength * TEXTS_PER_ATTRIBUTE;
  }

  clip(text: string): string {
    if (DATA_URL.test(text)) return "(bytes)";
    if (text.length <= this.maxTextLength) return text;
    // Half of a surrogate pair is not valid UTF-8, for which a collector refuses the whole batch.
    const kept = text.slice(0, this.maxTextLength).replace(/[\uD800-\uDBFF]$/, "");
    // Copied, since a slice would keep the whole text in memory.
    return Buffer.from(kept + CUT).toString();
  }

  /** A string as it is, and anything else as JSON. */
  text(value: unknown): string {
    const data = this.data(value);
    return typeof data === "string" ? data : JSON.stringify(data ?? null);
  }

  /** A copy that JSON can hold. It reads no further than it has room for. */
  data(root: unknown): unknown {
    let { room } = this;
    const copy = (given: unknown, depth: number): unknown => {
      const value = viewOf(given);
      if (typeof value !== "object" || value === null) {
        const leaf = typeof value === "string" ? this.clip(value) : value;
        room -= String(leaf).length + 3;
        return leaf;
      }
      room -= 3;
      if (depth === MAX_DEPTH) return CUT;
      const isList = Symbol.iterator in value;
      const entries: [string, unknown][] = [];
      for (const each of isList ? (value as Iterable<unknown>) : Object.keys(value)) {
        if (room <= 0) {
          entries.push([CUT, CUT]);
          break;
        }
        const key = isList ? "" : (each as string);
        const name = this.clip(key);
        room -= name.length + 3;
        const member = isList ? each : SECRET_KEY.test(key) ? "(hidden)" : Reflect.get(value, key);
        entries.push([name, copy(member, depth + 1)]);
      }
      return isList ? entries.map(([, member]) => member) : Object.fromEntries(entries);
    };
    return copy(root, 0);
  }
}

/** The value of JSON text, or else the text. */
export function parsed(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** What stands for a value that must not be, or cannot be, read field by field. */
function viewOf(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "function" || typeof value === "symbol") return `(${typeof value})`;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value instanceof llm.Context) return "(context)";
  if (value instanceof llm.Model) return value.modelId;
  if (value instanceof llm.Response) return value.text();
  if (value instanceof llm.StreamResponse) return "(stream)";
  if (value instanceof llm.ToolOutput) return viewOf(parsed(value.modelText));
  // An HTTP client's error carries its request's headers.
  if (types.isNativeError(value)) return `(${value.name})`;
  if (isBytes(value)) return "(bytes)";
  if (types.isMap(value)) return Object.fromEntries(value);
  if (types.isSet(value)) return value;
  // Reading an iterator would use it up.
  if (Symbol.iterator in value) return "(iterable)";
  const { toJSON } = value as { toJSON?: unknown };
  return typeof toJSON === "function" ? toJSON.call(value) : value;
}

function isBytes(value: object): boolean {
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) return true;
  const { type } = value as { type?: unknown };
  return (
    "data" in value && typeof type === "string" && /^(Buffer$|base64|image$|audio$)/.test(type)
  );
}
