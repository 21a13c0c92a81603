import { UsageError } from "../errors";
import { requestGuards } from "../providers/preset-provider";
import type { ProviderRequest } from "../providers/provider";

/**
 * Makes every request through a built-in provider fail before it is sent, and returns a function
 * that lifts this. Scripted models and providers of your own still work.
 * @param options `allow` lists the model-id prefixes to let through, such as that of a local mock.
 */
export function blockRealRequests({ allow = [] }: { allow?: readonly string[] } = {}): () => void {
  function guard({ modelId }: ProviderRequest): void {
    if (allow.some((scope) => modelId.startsWith(scope))) return;
    throw new UsageError(
      `A real request to "${modelId}" was blocked by blockRealRequests(). Run the code inside llm.withModel(scriptedModel([…]), …). ` +
        "That does not replace a Model which is called directly or handed to a prompt: get it from llm.useModel, or pass the scripted one.",
    );
  }
  requestGuards.add(guard);
  return () => void requestGuards.delete(guard);
}
