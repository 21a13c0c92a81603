import type { Prices } from "../conversation/money/prices";
import type { Shortening } from "../conversation/shortening/state";
import type { Decision } from "../execution/approval";
import type { Limits } from "../execution/limits";
import type { UnknownWrite } from "../execution/unknown-writes";
import type { Charge } from "../messages/bill";
import type { FinishReason, Usage } from "../messages/chunks";
import type { FormattingMode } from "../messages/content";
import type { ToolChoice } from "../messages/message";
import type { ToolOutputInit } from "../messages/tool-output";
import type { TotalUsage } from "../messages/usage";
import { canonicalJson, digest } from "../schema/canonical";
import { copySchema, forEachNode, type JsonSchema } from "../schema/json-schema";

// Users keep this form for good. Any change to it, or to what is hashed, needs a new version and a migration.
export const SAVED_FORMAT = "toolscope.response";
export const SAVED_VERSION = 2;

/** The JSON of a saved response. Treat it as opaque, and load it with `llm.restore`. */
export interface SavedResponse {
  readonly format: typeof SAVED_FORMAT;
  readonly version: number;
  /** The model that the next request goes to. */
  readonly model: { readonly id: string; readonly params: object };
  /** The last one is the reply. */
  readonly messages: readonly object[];
  readonly reply: {
    readonly id: string;
    readonly providerId: string;
    readonly modelId: string;
    readonly finishReason: FinishReason | null;
    readonly usage: Usage | null;
  };
  readonly tools: readonly { readonly name: string; readonly schema: string }[];
  readonly webSearch?: true | undefined;
  readonly toolChoice?: ToolChoice | undefined;
  /** Whether the call had an `authorize` of its own, which loading must not drop. */
  readonly hasAuthorize: boolean;
  /** How many middleware objects the call listed, which loading must not drop either. */
  readonly middlewareCount: number;
  /** Set for a call: which of its options that are code came from `llm.ask`, and not from its decorator. */
  readonly asked?: readonly string[] | undefined;
  /** Whether it belonged to an application, whose providers, middleware and guards applied. */
  readonly hasHost: boolean;
  /** Set where the call had a format, which loading must not drop. */
  readonly formattingMode?: FormattingMode | undefined;
  /** One for each of the reply's calls, in order. */
  readonly calls: readonly SavedCall[];
  /** The same in every copy of this form, so that the copies run each write only once between them. */
  readonly copyId: string;
  /** The earlier rounds' writes whose outcome is unknown. */
  readonly unknownWrites: readonly UnknownWrite[];
  readonly toolRounds: number;
  readonly totalUsage: TotalUsage;
  readonly hasUncounted?: true | undefined;
  /** One for each request in `totalUsage`. Without them, the run's cost is unknown. */
  readonly charges?: readonly Charge[] | undefined;
  readonly prices?: Prices | undefined;
  readonly summarizeWith?: SavedResponse["model"] | undefined;
  readonly shortening?: Shortening | undefined;
  /** Null stands for no limit. */
  readonly limits: Readonly<Partial<Record<keyof Limits, number | null>>>;
  /** The limit of each request of the run. */
  readonly timeoutMs?: number | undefined;
  readonly signature?: string;
}

export interface SavedCall {
  /** `call` is the hash of what was decided on. */
  readonly decision?: (Decision & { readonly call: string }) | undefined;
  /** Hashes of the call, and of the arguments that were shown for its approval. */
  readonly shown?: { readonly call: string; readonly args: string } | undefined;
  readonly output?: ToolOutputInit | undefined;
  /** The conversation of a sub-agent that has paused. */
  readonly subAgent?: SavedResponse | undefined;
  /** The names of the writes that it has started. */
  readonly innerWrites?: readonly string[] | undefined;
}

/** A paused sub-agent, with how the response around it was loaded. */
export interface SavedSubAgent extends LoadSettings {
  readonly form: SavedResponse;
}

export interface LoadSettings {
  readonly acceptToolChanges: boolean;
  /** Whether it goes on with a call's current model and tools, and not with those that were saved. */
  readonly usesCurrent: boolean;
}

const schemaHashes = new WeakMap<JsonSchema, string>();

/** Covers what a tool accepts and its defaults, but not wording or the order of keys and choices. */
export function schemaHash(parameters: JsonSchema): string {
  let hash = schemaHashes.get(parameters);
  if (hash === undefined) {
    const bare = copySchema(parameters);
    forEachNode(bare, (node) => {
      for (const keyword of ["description", "title", "examples", "$comment"]) delete node[keyword];
      if (node.required?.length === 0) delete node.required;
      for (const keyword of ["required", "enum", "anyOf", "type"]) {
        const list = node[keyword];
        if (Array.isArray(list)) node[keyword] = list.map(canonicalJson).sort();
      }
    });
    schemaHashes.set(parameters, (hash = digest(canonicalJson(bare))));
  }
  return hash;
}
