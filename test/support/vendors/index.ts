import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach } from "@jest/globals";
import { llm } from "toolscope";
import { KEY } from "../chat-server";
import { anthropic } from "./anthropic";
import type { Seen, State, Turn, Vendor } from "./dialect";
import { google } from "./google";
import { chat, responses } from "./openai";

export type { Turn };

/** A model of each protocol. */
export const MODELS = {
  chat: "openai/gpt-5-mini:completions",
  responses: "openai/gpt-5-mini",
  anthropic: "anthropic/claude-haiku-4-5",
  google: "google/gemini-3-flash-preview",
};

export interface Exchange extends Seen {
  url: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** The body as it was sent. */
  raw: string;
  reply: ServerResponse;
  /** The events of a turn in this request's protocol, framed for the wire. */
  frames(turn: Turn): string[];
}

/** A turn, or a function that gives one or answers by itself. */
export type Step = Turn | ((exchange: Exchange) => unknown);

const ROUTES: [RegExp, Vendor][] = [
  [/\/chat\/completions/, chat],
  [/\/responses/, responses],
  [/\/v1\/messages/, anthropic],
  [/\/v1beta\/models\/[^/]+:(generateContent|streamGenerateContent\?alt=sse)$/, google],
];

export const frame = (event: object) => `data: ${JSON.stringify(event)}\r\n\r\n`;

/** All four protocols on one loopback port. Each refuses what its real server refuses. */
export class Vendors {
  exchanges: Exchange[] = [];
  origin = "";
  #steps: Step[] = [];
  #count = 0;
  #states = new Map<Vendor, State>(
    ROUTES.map(([, vendor]) => [
      vendor,
      {
        signatures: new Map(),
        sign: () => `sig+/${++this.#count}é==`,
        nextId: () => ++this.#count,
      },
    ]),
  );
  #server = createServer((request, reply) => {
    void text(request).then((raw) => {
      const body = JSON.parse(raw);
      const { url = "", headers } = request;
      try {
        const vendor = ROUTES.find(([pattern]) => pattern.test(url))![1];
        const state = this.#states.get(vendor)!;
        const frames = (turn: Turn) => vendor.events(turn, state).map(frame);
        const exchange = { url, headers, body, raw, reply, frames, ...vendor.read(body, state) };
        this.exchanges.push(exchange);
        const step = this.#steps.length > 1 ? this.#steps.shift()! : this.#steps[0]!;
        const turn = (typeof step === "function" ? step(exchange) : step) as Turn | undefined;
        if (turn?.constructor !== Object) return;
        reply.end(
          body.stream || url.includes("alt=sse")
            ? frames(turn).join("")
            : JSON.stringify(vendor.whole(turn, state)),
        );
      } catch (error) {
        reply.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
      }
    });
  });

  /** The last step repeats. */
  script(...steps: Step[]) {
    this.#steps = steps;
  }

  get last() {
    return this.exchanges.at(-1)!;
  }

  register(options: llm.ProviderOptions = {}) {
    for (const id of ["openai", "anthropic", "google"] as const) {
      llm.registerProvider(id, {
        baseUrl: this.origin + (id === "openai" ? "/v1" : ""),
        apiKey: KEY,
        maxRetries: 0,
        ...options,
      });
    }
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.origin = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }
}

export function useVendors({ register = true } = {}) {
  const vendors = new Vendors();
  beforeAll(() => vendors.start());
  afterAll(() => vendors.stop());
  beforeEach(() => {
    vendors.exchanges = [];
    vendors.script({ text: "Done." });
    llm.resetProviderRegistry();
    if (register) vendors.register();
  });
  return vendors;
}
