import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";

const REMEMBERED_WRITES = 10_000;
const WRITES_PER_REPLY = 100;

/**
 * A process remembers the latest writes of saved responses. With that memory full from the start,
 * any growth of the heap is a leak.
 */
export async function fillSharedWrites(): Promise<void> {
  const reserve = llm.tool({
    name: "reserve",
    parameters: { type: "object" },
    write: "idempotent",
    run: (_args, ctx) => `Reserved under ${ctx.idempotencyKey}.`,
  });
  const toolCalls = Array.from({ length: WRITES_PER_REPLY }, () => ({ name: "reserve" }));
  const model = scriptedModel(() => ({ toolCalls }));
  for (let done = 0; done < REMEMBERED_WRITES; done += WRITES_PER_REPLY) {
    const response = await model.call("Reserve.", { tools: [reserve] });
    response.save();
    await response.executeTools();
  }
}
