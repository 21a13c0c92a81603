import { llm } from "toolscope";
import type { Order } from "./order.js";
import { Warehouse } from "./warehouse.js";

type Reply = llm.Response | llm.StreamResponse;

const MAX_TRIES = 30;
const RECOVERABLE = [
  llm.AbortError,
  llm.ConnectionError,
  llm.RateLimitError,
  llm.RetriesExhausted,
  llm.ServerError,
  llm.TimeoutError,
];

const warehouse = new Warehouse();

/** Does the same thing again after each error that a fault should cause. */
async function persist<Result>(order: Order, attempt: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === MAX_TRIES || !RECOVERABLE.some((kind) => error instanceof kind)) throw error;
      order.recordRecovery(error as Error);
    }
  }
}

async function readToEnd(order: Order, reply: Reply): Promise<Reply> {
  if (!(reply instanceof llm.StreamResponse)) return reply;
  try {
    const onChunk = order.watch(reply);
    let shown = "";
    for await (const chunk of reply.chunkStream()) {
      if (chunk.type === "text_chunk") shown += chunk.delta;
      onChunk();
    }
    if (shown !== reply.text()) throw new Error("A stream's deltas do not add up to its text.");
    return reply;
  } catch (error) {
    if (error instanceof llm.StreamRestarted) return readToEnd(order, reply);
    throw error;
  }
}

export function firstReply(order: Order, isStreamed: boolean): Promise<Reply> {
  return persist(order, async () => {
    const { ctx, signal } = order.step;
    const pending = warehouse.fill(ctx, signal);
    return readToEnd(order, await (isStreamed ? pending.stream() : pending));
  });
}

async function byHand(order: Order, first: Reply): Promise<Reply> {
  let reply = first;
  while (reply.toolCalls.length > 0) {
    reply = await persist(order, async () => {
      const outputs = await reply.executeTools(order.step);
      return readToEnd(order, await reply.resume(outputs, order.step));
    });
  }
  return reply;
}

function byRunTools(order: Order, first: Reply): Promise<Reply> {
  return persist<Reply>(order, () => first.runTools(order.step));
}

/** Each try after the first starts from the saved form, as another process would. */
function byRestoring(order: Order, first: Reply): Promise<Reply> {
  let reply: Reply | undefined;
  return persist<Reply>(order, async () => {
    const { ctx, signal } = order.step;
    reply = reply ? await llm.restore(reply.save(), { tools: [warehouse], ctx }) : first;
    return reply.runTools({ ctx, signal });
  });
}

/** The ways to take a first reply to the model's answer. */
export const STYLES = [byHand, byRunTools, byRestoring];
