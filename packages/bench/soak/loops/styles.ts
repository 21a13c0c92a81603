import { llm } from "toolscope";
import type { Order } from "./order.js";
import { type OrderContext, Warehouse } from "./warehouse.js";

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

async function readToEnd(reply: Reply): Promise<Reply> {
  if (!(reply instanceof llm.StreamResponse)) return reply;
  try {
    let shown = "";
    for await (const delta of reply.textStream("")) shown += delta;
    if (shown !== reply.text()) throw new Error("A stream's deltas do not add up to its text.");
    return reply;
  } catch (error) {
    if (error instanceof llm.StreamRestarted) return readToEnd(reply);
    throw error;
  }
}

export function firstReply(ctx: OrderContext, isStreamed: boolean): Promise<Reply> {
  return persist(ctx.deps, async () =>
    readToEnd(await (isStreamed ? warehouse.fill(ctx).stream() : warehouse.fill(ctx))),
  );
}

async function byHand({ deps: order }: OrderContext, first: Reply): Promise<Reply> {
  let reply = first;
  while (reply.toolCalls.length > 0) {
    reply = await persist(order, async () => {
      const outputs = await reply.executeTools({ signal: order.signal });
      return readToEnd(await reply.resume(outputs, { signal: order.signal }));
    });
  }
  return reply;
}

function byRunTools({ deps: order }: OrderContext, first: Reply): Promise<Reply> {
  return persist<Reply>(order, () => first.runTools({ signal: order.signal }));
}

/** Each try after the first starts from the saved form, as another process would. */
function byRestoring(ctx: OrderContext, first: Reply): Promise<Reply> {
  let reply: Reply | undefined;
  return persist<Reply>(ctx.deps, async () => {
    reply = reply ? await llm.restore(reply.save(), { tools: [warehouse], ctx }) : first;
    return reply.runTools({ signal: ctx.deps.signal });
  });
}

/** The ways to take a first reply to the model's answer. */
export const STYLES = [byHand, byRunTools, byRestoring];
