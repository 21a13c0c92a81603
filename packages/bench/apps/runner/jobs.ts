import { isDeepStrictEqual } from "node:util";
import { type LoopModule, PROMPT, type StreamModule } from "../scenario/contract.js";
import { CONVERSATIONS, type ConversationName } from "../scenario/conversations.js";
import { listingOf, TEXT_DELTA_COUNT, textDeltas } from "../scenario/streams.js";
import { scriptedModel } from "../server/scripted-model.js";
import { checkedLoop } from "./checked-loop.js";
import type { Job, Sample } from "./protocol.js";
import { cpuMs } from "./usage.js";

export type Findings = Pick<Sample, "partials" | "stoppedAt">;

/** A run may leave a costly check to the function that it gives, which is called off the clock. */
export type Run = (atOnce?: number) => Promise<(() => Findings) | void>;

const PARTIALS_BETWEEN_CAP_CHECKS = 256;

function cannedFetch(conversation: ConversationName): typeof fetch {
  const replyTo = scriptedModel(CONVERSATIONS[conversation]);
  return async (_url, init) => {
    const body = init!.body as string | Uint8Array;
    const reply = replyTo(typeof body === "string" ? body : new TextDecoder().decode(body));
    return new Response(reply, { headers: { "content-type": "application/json" } });
  };
}

function textRun(contestant: StreamModule): Run {
  const read = contestant.createTextReader(`${process.env.BENCH_ORIGIN}/text/v1`);
  const expected = textDeltas();
  return async () => {
    let count = 0;
    await read(PROMPT, (delta) => {
      if (delta !== "" && delta !== expected[count++]) throw new Error(`Wrong delta: ${delta}`);
    });
    if (count !== TEXT_DELTA_COUNT) throw new Error(`Only ${count} deltas came.`);
  };
}

function partialsRun(
  contestant: StreamModule,
  { kilobytes, cpuCapMs }: Job & { kind: "partials" },
  giveUp: (findings: Findings) => void,
): Run {
  const read = contestant.createPartialReader!(
    `${process.env.BENCH_ORIGIN}/listing-${kilobytes}/v1`,
  );
  const expected = listingOf(kilobytes);
  return async () => {
    const deadline = cpuMs() + cpuCapMs;
    let partials = 0;
    let length = 0;
    let lastItem: unknown;
    const listing = await read(PROMPT, (items = []) => {
      if (items.length < length) throw new Error("A partial lost items.");
      length = items.length;
      lastItem = items.at(-1);
      if (++partials % PARTIALS_BETWEEN_CAP_CHECKS === 0 && cpuMs() > deadline) {
        giveUp({ partials, stoppedAt: length / expected.items.length });
      }
    });
    return () => {
      if (!isDeepStrictEqual(listing, expected)) throw new Error("Wrong listing.");
      if (!isDeepStrictEqual(lastItem, expected.items.at(-1)))
        throw new Error("Wrong last partial.");
      return { partials };
    };
  };
}

export async function prepare(
  moduleUrl: string,
  job: Job,
  giveUp: (findings: Findings) => void,
): Promise<Run> {
  const contestant = (await import(moduleUrl)) as LoopModule & StreamModule;
  if (job.kind === "text") return textRun(contestant);
  if (job.kind === "partials") return partialsRun(contestant, job, giveUp);
  const fetch = job.injectFetch ? cannedFetch(job.conversation) : undefined;
  return checkedLoop(contestant, job.conversation, fetch);
}
