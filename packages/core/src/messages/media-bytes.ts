import {
  AbortError,
  checkOptions,
  MediaError,
  messageOf,
  onAbort,
  type OptionRules,
  optionRules,
  safeAddress,
  Secrets,
  UsageError,
} from "../errors";
import { AddressPolicy } from "./media-addresses";
import { getFollowing } from "./media-download";

const DOWNLOAD_TIMEOUT_MS = 60_000;
const DOWNLOAD_RULES = {
  signal: optionRules.signal,
  timeoutMs: optionRules.duration,
  allowPrivate: optionRules.anything,
  headers: optionRules.record,
  fetch: optionRules.function,
};

/** What `fromFile` and `fromBytes` take. */
export interface MediaOptions {
  /** The most bytes to accept. Defaults to 20 MiB for an image, 25 MiB for audio and 50 MiB for a document. */
  maxSize?: number | undefined;
}

/** What `download` takes. */
export interface DownloadOptions extends MediaOptions {
  signal?: AbortSignal | undefined;
  /** How long the whole download may take. Defaults to 60,000. */
  timeoutMs?: number | undefined;
  /** Loopback, private and other non-public addresses are refused, but for these origins and host names, or all. */
  allowPrivate?: boolean | readonly string[] | undefined;
  /** Sent to the URL's own origin, and to no other that it redirects to. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Used in place of Node's HTTP client, as for a proxy. It has to pass `init` on. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

/** Bytes, with what an error is to call them. */
export interface Loaded {
  readonly bytes: Buffer;
  readonly subject: string;
  /** A path, or that of a URL. */
  readonly path?: string;
  /** What a server says that they are. */
  readonly contentType?: string | undefined;
}

/** Gets the bytes of one kind of media, and stops as soon as there are too many. */
export class MediaLoader {
  constructor(
    private readonly kind: "image" | "audio" | "document",
    private readonly defaultMaxSize: number,
    private readonly ownRules: OptionRules = {},
  ) {}

  fromBytes(data: Uint8Array | ArrayBuffer, options: MediaOptions): Loaded {
    const subject = `The ${this.kind}`;
    const maxSize = this.#maxSize(subject, options);
    if (typeof data?.byteLength !== "number")
      throw new UsageError(
        `${subject} was not given as bytes. Give a Uint8Array, a Buffer or an ArrayBuffer.`,
      );
    if (data.byteLength > maxSize) throw tooLarge(subject, maxSize);
    return {
      subject,
      bytes: ArrayBuffer.isView(data)
        ? Buffer.from(data.buffer, data.byteOffset, data.byteLength)
        : Buffer.from(data),
    };
  }

  async fromFile(path: string | URL, options: MediaOptions): Promise<Loaded> {
    const subject = `The ${this.kind} ${String(path)}`;
    const maxSize = this.#maxSize(subject, options);
    try {
      const stream = process
        .getBuiltinModule("node:fs")
        .createReadStream(path, { highWaterMark: 1024 * 1024 });
      return { subject, path: String(path), bytes: await collect(stream, subject, maxSize) };
    } catch (cause) {
      throw unreadable(subject, cause, "Check the path; for an address, use download().");
    }
  }

  async download(address: string | URL, options: DownloadOptions): Promise<Loaded> {
    const url = this.webUrl(address);
    const subject = `The ${this.kind} at ${safeAddress(url)}`;
    const maxSize = this.#maxSize(subject, options, DOWNLOAD_RULES);
    const { signal, timeoutMs = DOWNLOAD_TIMEOUT_MS, headers, fetch } = options;
    const policy = new AddressPolicy(subject, options.allowPrivate);
    if (url.username || url.password)
      throw new UsageError(`${subject} has a password in its URL. Send it in the headers option.`);

    const controller = new AbortController();
    const timer = setTimeout(
      () => controller.abort(new Error(`it took over ${timeoutMs} ms`)),
      timeoutMs,
    );
    const stopWaiting = onAbort(signal, () => controller.abort(signal!.reason));
    try {
      const download = { policy, headers, fetch, signal: controller.signal };
      const { status, header, body } = await getFollowing(url, download);
      if (status < 200 || status > 299) throw new Error(`the server answered ${status}`);
      if (Number(header("content-length")) > maxSize) throw tooLarge(subject, maxSize);
      const bytes = await collect(body, subject, maxSize);
      // A body with no stated length seems to end normally when we close its connection, so the abort is checked again.
      controller.signal.throwIfAborted();
      return {
        subject,
        bytes,
        path: url.pathname,
        contentType: header("content-type")?.split(";")[0]!.trim().toLowerCase(),
      };
    } catch (thrown) {
      if (signal?.aborted) throw new AbortError(signal);
      if (thrown instanceof MediaError) throw thrown;
      const secrets = new Secrets({ urls: [url], named: Object.entries(headers ?? {}) });
      const cause = secrets.causeFrom(controller.signal.reason ?? thrown);
      throw unreadable(subject, cause, "Check the address.");
    } finally {
      clearTimeout(timer);
      stopWaiting?.();
      // Frees the connection of a body that was not read to its end.
      controller.abort();
    }
  }

  webUrl(address: string | URL): URL {
    const url = URL.canParse(String(address)) ? new URL(address) : undefined;
    if (url && /^https?:$/.test(url.protocol)) return url;
    throw new UsageError(
      `The ${this.kind}'s address is not an http or https URL. Use fromFile for a path, and fromBytes for data.`,
    );
  }

  #maxSize(subject: string, options: MediaOptions, others: OptionRules = {}): number {
    checkOptions(subject, options, { maxSize: optionRules.number(1), ...this.ownRules, ...others });
    return options.maxSize ?? this.defaultMaxSize;
  }
}

async function collect(
  source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  subject: string,
  maxSize: number,
): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of source) {
    if ((size += piece.length) > maxSize) throw tooLarge(subject, maxSize);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

function tooLarge(subject: string, maxSize: number): MediaError {
  return new MediaError(
    `${subject} is larger than the limit of ${maxSize} bytes. Make it smaller, or raise maxSize.`,
  );
}

function unreadable(subject: string, cause: unknown, remedy: string): MediaError {
  if (cause instanceof MediaError) return cause;
  return new MediaError(`${subject} could not be read: ${messageOf(cause)}. ${remedy}`, { cause });
}
