import type { LookupFunction } from "node:net";
import { MediaError, UsageError } from "../errors";

/** Decides which addresses one download may reach. */
export class AddressPolicy {
  readonly allowsAll: boolean;
  /** Origins and host names. */
  readonly #allowed: ReadonlySet<string>;

  constructor(
    private readonly subject: string,
    allowPrivate: boolean | readonly string[] = false,
  ) {
    this.allowsAll = allowPrivate === true;
    const listed = typeof allowPrivate === "boolean" ? [] : allowPrivate;
    const places = Array.isArray(listed) ? listed.map(placeOf) : [undefined];
    if (places.includes(undefined))
      throw new UsageError(
        `${subject} has an allowPrivate that is not valid. Give true, or a list of origins and host names, such as ["http://10.0.0.5:9000", "files.internal"].`,
      );
    this.#allowed = new Set(places as string[]);
  }

  /**
   * What a connection to `url` has to look its host up with, so that the addresses which are checked
   * are those which it uses. An IP address gets no look-up, so it is checked here.
   */
  lookupFor(url: URL): LookupFunction | undefined {
    if (this.allowsAll || this.#allowed.has(url.origin) || this.#allowed.has(url.hostname))
      return undefined;
    const literal = url.hostname.replace(/^\[|\]$/g, "");
    if (process.getBuiltinModule("node:net").isIP(literal)) {
      if (isPublic(literal)) return undefined;
      throw this.#refusal(url);
    }
    return (hostname, options, done) =>
      process.getBuiltinModule("node:dns").lookup(hostname, options, (error, found, family) => {
        const addresses = typeof found === "string" ? [{ address: found }] : found;
        const isRefused = !error && !addresses.every(({ address }) => isPublic(address));
        done(isRefused ? this.#refusal(url) : error, found, family);
      });
  }

  /** For a client that makes its own connections, the most that can be done is to look first. */
  async check(url: URL): Promise<void> {
    const lookup = this.lookupFor(url);
    if (!lookup) return;
    await new Promise<void>((resolve, reject) =>
      lookup(url.hostname, { all: true }, (error) => {
        if (!error) return resolve();
        reject(error instanceof MediaError ? error : this.#refusal(url, "could not be looked up"));
      }),
    );
  }

  #refusal({ origin }: URL, problem = "is not a public address"): MediaError {
    return new MediaError(
      `${this.subject} was not fetched: ${origin} ${problem}. If you trust it, give download() allowPrivate: ["${origin}"].`,
    );
  }
}

function placeOf(entry: unknown): string | undefined {
  if (typeof entry !== "string") return undefined;
  const isOrigin = /^https?:\/\//i.test(entry);
  const text = isOrigin ? entry : `http://${entry}`;
  if (!URL.canParse(text) || (!isOrigin && /:\d+$/.test(entry))) return undefined;
  const { origin, hostname, href } = new URL(text);
  return href !== `${origin}/` ? undefined : isOrigin ? origin : hostname;
}

function isPublic(address: string): boolean {
  // Loaded here, since most programs never need it.
  const ipaddr = require("ipaddr.js") as typeof import("ipaddr.js");
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  // On a network with only IPv6, every IPv4 host is reached under this prefix.
  if (parsed.range() === "rfc6052")
    return ipaddr.fromByteArray(parsed.toByteArray().slice(-4)).range() === "unicast";
  const isAssigned = parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3"));
  return isAssigned && parsed.range() === "unicast";
}
