import { badRequest, ChatError } from "../errors";

/** A request's body, which a framework may have read already. */
export interface Body {
  header(name: string): string | null | undefined;
  /** The bytes, or else what the framework's parser has made of them. */
  content():
    | { readonly bytes: AsyncIterable<Uint8Array> | readonly Uint8Array[] }
    | { readonly parsed: unknown };
}

export async function readJson(body: Body, maxBytes: number): Promise<unknown> {
  // A page on another site can post any other type without asking first.
  if (!/^application\/json\s*(;|$)/i.test(body.header("content-type") ?? ""))
    throw new ChatError(415, "The body is not JSON. Send it with content-type: application/json.");
  if (Number(body.header("content-length")) > maxBytes) throw tooLarge(maxBytes);
  const content = body.content();
  if ("parsed" in content) return content.parsed;

  const pieces: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const piece of content.bytes) {
      if ((size += piece.length) > maxBytes) break;
      pieces.push(piece);
    }
    if (size <= maxBytes) return JSON.parse(new TextDecoder().decode(Buffer.concat(pieces)));
  } catch {
    throw badRequest("The body is not complete and valid JSON.");
  }
  throw tooLarge(maxBytes);
}

function tooLarge(maxBytes: number): ChatError {
  return new ChatError(
    413,
    `The body is larger than ${maxBytes} bytes. Send smaller files, or only the newest message.`,
  );
}
