// Each round sends the whole history again. So its JSON is kept as UTF-8, one message after another,
// and a request is a few views of that memory with nothing to encode or copy.
import { isRecord } from "../../schema/json-schema";

const MIN_BLOCK_BYTES = 2 * 1024;
const MAX_BLOCK_BYTES = 256 * 1024;
const MAX_BYTES_PER_UNIT = 3;
const utf8 = new TextEncoder();
const decoder = new TextDecoder();

/** Memory that is only ever added to, so a request in flight can go on reading it. */
interface Block {
  readonly bytes: Uint8Array;
  used: number;
}

/** One or more items of a JSON list, with a comma before them. */
export interface Items {
  readonly block: Block;
  readonly start: number;
  readonly end: number;
}

/** A request's body, in the order in which it is sent. */
export type Body = readonly (string | Uint8Array)[];

/** @param previous What comes before it in its list. It is stored right after that if it can be. */
export function storeItems(json: string, previous: Items | undefined): Items {
  const text = `,${json}`;
  const most = text.length * MAX_BYTES_PER_UNIT;
  if (most > MAX_BLOCK_BYTES) {
    const bytes = utf8.encode(text);
    return { block: { bytes, used: bytes.length }, start: 0, end: bytes.length };
  }
  const isLast = previous && previous.end === previous.block.used;
  let block = isLast ? previous.block : undefined;
  if (!block || block.used + most > block.bytes.length) {
    const grown = Math.min((block?.bytes.length ?? 0) * 2, MAX_BLOCK_BYTES);
    block = { bytes: new Uint8Array(Math.max(most, grown, MIN_BLOCK_BYTES)), used: 0 };
  }
  const start = block.used;
  block.used += utf8.encodeInto(text, block.bytes.subarray(start)).written;
  return { block, start, end: block.used };
}

/** The inside of a JSON list. A string is one item that is not worth keeping. */
export function listOf(items: readonly (Items | string)[]): Body {
  const parts: (string | Uint8Array)[] = [];
  for (let position = 0; position < items.length; position++) {
    const first = items[position]!;
    const skipped = parts.length === 0 ? 1 : 0;
    if (typeof first === "string") {
      parts.push(skipped ? first : `,${first}`);
      continue;
    }
    let { end } = first;
    for (; position + 1 < items.length; position++) {
      const next = items[position + 1]!;
      if (typeof next === "string" || next.block !== first.block || next.start !== end) break;
      end = next.end;
    }
    parts.push(first.block.bytes.subarray(first.start + skipped, end));
  }
  return parts;
}

export function withItem(list: Body, json: string): Body {
  return [...list, list.length > 0 ? `,${json}` : json];
}

export function textOf(body: Body): string {
  return body.map((part) => (typeof part === "string" ? part : decoder.decode(part))).join("");
}

/** A request's JSON: `fields` with the extra ones merged in, then the lists that are already encoded. */
export function writeBody(
  fields: object,
  extras: readonly (object | undefined)[],
  lists: Record<string, Body>,
): Body {
  let body = fields;
  for (const extra of extras) {
    if (extra)
      body = merge(
        body,
        Object.fromEntries(Object.entries(extra).filter(([key]) => !(key in lists))),
      );
  }
  const parts: Body[number][] = [];
  let text = JSON.stringify(body).slice(0, -1);
  for (const key in lists) {
    if (lists[key]!.length === 0) continue;
    parts.push(`${text}${text === "{" ? "" : ","}"${key}":[`);
    for (const part of lists[key]!) parts.push(part);
    text = "]";
  }
  parts.push(`${text}}`);
  return parts;
}

function merge(base: object, extra: object): object {
  const entries = Object.entries(extra).map(([key, value]: [string, unknown]) => {
    const present: unknown = Reflect.get(base, key);
    return [key, isRecord(present) && isRecord(value) ? merge(present, value) : value] as const;
  });
  return { ...base, ...Object.fromEntries(entries) };
}
