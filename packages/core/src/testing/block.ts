import { UsageError } from "../errors";
import { PresetProvider } from "../providers/preset-provider";
import type { Emit, ProviderRequest } from "../providers/provider";

const blocks = new Set<{ readonly allow: readonly string[] }>();
// oxlint-disable-next-line typescript/unbound-method -- It is called with its provider below.
const sendForReal = PresetProvider.prototype.send;

/**
 * Makes every request through a built-in provider fail before it is sent, and returns a function
 * that lifts this. Scripted models and providers of your own still work.
 * @param options `allow` lists the model-id prefixes to let through, such as that of a local mock.
 */
export function blockRealRequests({ allow = [] }: { allow?: readonly string[] } = {}): () => void {
  const block = { allow };
  blocks.add(block);
  PresetProvider.prototype.send = sendUnlessBlocked;
  return () => void blocks.delete(block);
}

async function sendUnlessBlocked(
  this: PresetProvider,
  request: ProviderRequest,
  emit: Emit,
): Promise<void> {
  const { modelId } = request;
  if ([...blocks].every(({ allow }) => allow.some((scope) => modelId.startsWith(scope))))
    return sendForReal.call(this, request, emit);
  throw new UsageError(
    `A real request to "${modelId}" was blocked by blockRealRequests(). Run the code inside llm.withModel(scriptedModel([…]), …). ` +
      "That does not replace a Model which is called directly or handed to a prompt: get it from llm.useModel, or pass the scripted one.",
  );
}
