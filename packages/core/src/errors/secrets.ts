const HIDDEN = "[redacted]";
// Local servers take keys such as "x", and hiding every "x" would garble messages.
const MIN_LENGTH = 4;
const MIN_DOUBTFUL_LENGTH = 6;
const MAX_LENGTH = 16_384;
/** This much of a credential counts as an echo of it, since servers cut what they quote. */
const PIECE = 8;
const READ_AHEAD = 4096;
const PLAIN_WORD = /^[\W_]*[a-zA-Z][a-z]{0,10}[\W_]*$/;
const PLACEHOLDER = /^(none|empty|dummy|test|ollama|lm-studio|not-needed|true|false|null)$/i;
const SECRET_NAME =
  /key|token(?!s|iz)|secret|passw|pwd|auth|credential|sig|cookie|session|headers/i;
const PLAIN_NAME =
  /^(accept.*|content-type|user-agent|(http-)?referer|x-title|alt|models?)$|version$|beta$/i;
const USER_INFO = /(?<=:\/\/)[^\s/?#@]{1,512}@/g;
const CHARACTER = /%(?:25)*([\da-f]{2})|\\+u([\da-f]{4})|\\+|./gisu;

type Span = [start: number, end: number];

/** Where credentials may stand. */
export interface SecretSources {
  /** A password, a user, a query and a path segment that looks like a key are hidden. */
  readonly urls?: readonly (string | URL | undefined)[];
  /** Headers or variables of the environment. All are hidden, but for a few well-known names. */
  readonly named?: Iterable<readonly [name: string, value: string]>;
  /** JSON values. A string is hidden if its name or its look is that of a credential. */
  readonly bodies?: readonly unknown[];
}

/** Hides credentials in text that a server or a library wrote. Make one only when there is an error to write. */
export class Secrets {
  readonly #wholes = new Set<string>();
  readonly #pieces = new Set<string>();

  constructor({ urls = [], named = [], bodies = [] }: SecretSources) {
    for (const url of urls) if (url) this.#addUrl(String(url));
    for (const [name, value] of named) this.#addNamed(name, value);
    for (const body of bodies) this.#addMembers(body, "", new Set());
  }

  /** @param maxLength Where to cut the result. Cutting first could leave the start of a credential. */
  redact(whole: string, maxLength = Infinity): string {
    const text = whole.slice(0, maxLength + READ_AHEAD);
    const { plain, sources } = withoutEscapes(text);
    const spans = [...this.#wholeSpans(plain), ...this.#pieceSpans(plain)].sort(
      ([a], [b]) => a - b,
    );
    let safe = "";
    let position = 0;
    for (const [first, after] of spans) {
      const [start] = sources[first]!;
      if (start > position || safe === "") safe += text.slice(position, start) + HIDDEN;
      position = Math.max(position, sources[after - 1]![1]);
    }
    return (safe + text.slice(position)).replace(USER_INFO, `${HIDDEN}@`).slice(0, maxLength);
  }

  /** Stands in for what an HTTP client threw, which may have the whole request hung on it. */
  causeFrom(thrown: unknown): Error & { code: string | undefined } {
    // fetch says only that it failed, and keeps the reason in its own cause.
    const { cause: inner = thrown } = Object(thrown) as Error;
    const { message = inner, code: given } = Object(inner) as { message?: unknown; code?: unknown };
    const [reason, code] = [message, given].map((text) =>
      typeof text === "string" ? this.redact(text, READ_AHEAD) : undefined,
    );
    return Object.assign(new Error(reason || code || "no reason was given"), { code });
  }

  *#wholeSpans(text: string): Iterable<Span> {
    for (const secret of this.#wholes)
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
        const end = at + secret.length;
        const isInWord = /[a-z]/i.test(text.charAt(at - 1) + text.charAt(end));
        if (!isInWord || !PLAIN_WORD.test(secret)) yield [at, end];
      }
  }

  *#pieceSpans(text: string): Iterable<Span> {
    const isPiece = (at: number): boolean => this.#pieces.has(text.slice(at, at + PIECE));
    for (let at = 0; at + PIECE <= text.length; at++) {
      if (!isPiece(at)) continue;
      const start = at;
      while (isPiece(at + 1)) at++;
      // A key such as "sk-no-key-required" must not hide the word "required".
      if (!PLAIN_WORD.test(text.slice(start, at + PIECE))) yield [start, at + PIECE];
    }
  }

  #add(value: string, minLength = MIN_LENGTH): void {
    const secret = value.slice(0, MAX_LENGTH);
    if (secret.length < minLength || PLACEHOLDER.test(secret)) return;
    for (const form of [secret, Buffer.from(secret).toString("base64")]) {
      const { plain } = withoutEscapes(form);
      if (plain !== "") this.#wholes.add(plain);
      for (let at = 0; at + PIECE <= plain.length; at++)
        this.#pieces.add(plain.slice(at, at + PIECE));
    }
  }

  #addUrl(text: string): void {
    // Read by hand, since a password with "#" or "/" in it makes a URL that parses wrongly or not at all.
    const login = /^([^/?#]*|[^/?#@:[]*:(?!\d+[/?]).*)@/s.exec(text.replace(/^\w+:\/\//, ""))?.[1];
    if (login) this.#addLogin(unescaped(login));
    if (!URL.canParse(text)) return;
    const { pathname, searchParams } = new URL(text);
    for (const [name, value] of searchParams) this.#addNamed(name, value || name);
    const segments = pathname.split("/");
    for (const [position, segment] of segments.entries())
      if (!/^(deployments|models)$/.test(segments[position - 1] ?? "")) this.#addByLook(segment);
  }

  #addLogin(login: string): void {
    const [user = "", ...rest] = login.split(":");
    this.#add(user, MIN_DOUBTFUL_LENGTH);
    this.#add(rest.join(":"));
    this.#add(`${user}:${rest.join(":")}`);
  }

  #addNamed(name: string, value: string): void {
    if (PLAIN_NAME.test(name)) return;
    const [, scheme = "", credential = value] = /^(Basic|Bearer|Token) +(\S+)$/i.exec(value) ?? [];
    if (/^basic$/i.test(scheme)) this.#addLogin(Buffer.from(credential, "base64").toString());
    if (/^\w+:\/\//.test(value) && !SECRET_NAME.test(name)) this.#addUrl(value);
    else if (/cookie/i.test(name))
      for (const pair of value.split(";")) this.#add(pair.slice(pair.indexOf("=") + 1).trim());
    else this.#add(credential, SECRET_NAME.test(name) ? MIN_LENGTH : MIN_DOUBTFUL_LENGTH);
  }

  #addByLook(value: string): void {
    const isKeyLike =
      /^(sk|pk|key|tok(en)?|secret)[-_]\S{6}/i.test(value) ||
      (value.length >= 16 && /[\dA-Z]/.test(value)) ||
      value
        .split(/[^a-z\d]/i)
        .some((run) => run.length >= 24 || (run.length >= 10 && /\d/.test(run)));
    if (isKeyLike && !/\s/.test(value)) this.#add(value);
  }

  /** @param name The member's own key, or that of a parent which names it a secret. */
  #addMembers(value: unknown, name: string, parents: Set<object>): void {
    const isNamed = SECRET_NAME.test(name);
    if (typeof value === "number" && isNamed) this.#add(String(value), MIN_DOUBTFUL_LENGTH);
    if (typeof value === "string") {
      if (isNamed || /^(Basic|Bearer) \S+$|^\w+:\/\//.test(value)) this.#addNamed(name, value);
      else if (!PLAIN_NAME.test(name)) this.#addByLook(value);
    }
    if (typeof value !== "object" || value === null || parents.has(value)) return;
    parents.add(value);
    for (const [key, member] of Object.entries(value)) {
      const inherits = Array.isArray(value) || (isNamed && !SECRET_NAME.test(key));
      this.#addMembers(member, inherits ? name : key, parents);
    }
    parents.delete(value);
  }
}

/**
 * A URL as an error may show it: with no login, no query and no key in its path.
 * @param keyed The start of it in which to look for keys.
 */
export function safeAddress(url: URL, keyed: string | URL = url): string {
  const { pathname } = new URL(keyed);
  return url.origin + new Secrets({ urls: [url.origin + pathname] }).redact(url.pathname);
}

/**
 * Text as bytes that are the same however often it was escaped for a URL or for JSON, with the span of
 * the text that each came from.
 */
function withoutEscapes(text: string): { plain: string; sources: Span[] } {
  let plain = "";
  const sources: Span[] = [];
  for (const { 0: found, 1: byte, 2: unit, index } of text.matchAll(CHARACTER)) {
    const character = unit ? String.fromCharCode(Number.parseInt(unit, 16)) : found;
    const bytes = byte ? Buffer.from(byte, "hex") : Buffer.from(character);
    plain += bytes.toString("latin1").replaceAll("\\", "").replace("+", " ");
    while (sources.length < plain.length) sources.push([index, index + found.length]);
  }
  return { plain, sources };
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
