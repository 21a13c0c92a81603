import { UsageError } from "../../errors";
import type { Metered } from "../../messages/bill";
import { withoutProtocol } from "./prices";

export const PRICE_LIBRARY = "@pydantic/genai-prices";

/** What Toolscope uses of `@pydantic/genai-prices`. It reads the prices that the package came with, and never the network. */
export interface PriceLibrary {
  calcPrice(
    usage: Record<string, number | undefined>,
    modelId: string,
    options: { providerId: string; timestamp: Date },
  ): { total_price: number; model_price: Record<string, unknown> } | null;
}

/** Null once it has been looked for in vain. */
let library: PriceLibrary | null | undefined;

/**
 * Gives Toolscope the module `@pydantic/genai-prices`. Only a bundle that runs without
 * `node_modules` needs this: elsewhere the package is found when a cost is first asked for.
 */
export function usePriceLibrary(module: PriceLibrary): void {
  if (typeof module?.calcPrice !== "function") {
    throw new UsageError(
      `usePriceLibrary() was not given the price library. Give it what \`import * as library from "${PRICE_LIBRARY}"\` gives.`,
    );
  }
  library = module;
}

export function hasPriceLibrary(): boolean {
  if (library === undefined) library = findLibrary();
  return library !== null;
}

/** Not a plain `require`, for which a bundler would add its 600 kB to apps that never ask for a cost. */
function findLibrary(): PriceLibrary | null {
  const { createRequire } = process.getBuiltinModule("node:module");
  // An ESM bundle has no __filename.
  const places = [typeof __filename === "string" ? __filename : undefined, process.argv[1]];
  for (const place of places) {
    try {
      if (place) return createRequire(place)(PRICE_LIBRARY) as PriceLibrary;
    } catch {
      // It is optional.
    }
  }
  return null;
}

/** Null where the library is missing, or does not know the model. */
export function listedCost(used: Metered): number | null {
  if (!hasPriceLibrary()) return null;
  const [providerId, ...name] = withoutProtocol(used.modelId).split("/");
  const { cacheReadTokens, cacheWriteTokens, webSearches } = used;
  const usage = {
    // It throws where the parts are more than the whole, as a relay may report them.
    input_tokens: Math.max(used.inputTokens, cacheReadTokens + cacheWriteTokens),
    output_tokens: used.outputTokens,
    cache_read_tokens: cacheReadTokens,
    cache_write_tokens: cacheWriteTokens,
    ...(webSearches > 0 && { web_searches: webSearches }),
  };
  const options = { providerId: providerId!, timestamp: new Date(used.at) };
  try {
    const found = library!.calcPrice(usage, name.join("/"), options);
    // It gives zero for what it lists without a price.
    const needed = ["input_mtok", "output_mtok", ...(webSearches ? ["web_searches_kcount"] : [])];
    return needed.every((key) => found?.model_price[key] !== undefined) ? found!.total_price : null;
  } catch {
    return null;
  }
}
