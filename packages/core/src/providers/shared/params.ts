import { FeatureNotSupportedError } from "../../errors";
import { fitLevel, traitsOf } from "../model-table";
import type { Params, ProviderRequest, Thinking } from "../provider";

export function unsupported(
  { providerId, modelId }: ProviderRequest,
  feature: string,
  remedy: string,
): never {
  throw new FeatureNotSupportedError(
    `Model "${modelId}" cannot be used with ${feature}. ${remedy}`,
    feature,
    providerId,
    modelId,
  );
}

const warned = new Set<string>();

/** The request's params without those that its model refuses. One service has to run on any model. */
export function paramsWithout(
  { params, modelId }: ProviderRequest,
  refused: readonly (keyof Params | false)[],
): Params {
  let kept = params;
  for (const name of refused) {
    if (!name || params[name] === undefined) continue;
    kept = { ...kept, [name]: undefined };
    const warning = `toolscope: model "${modelId}" does not take ${name}, so it was not sent.`;
    if (warned.size < warned.add(warning).size) console.warn(warning);
  }
  return kept;
}

export function openAIEffort(
  thinking: Thinking | undefined,
  modelName: string,
): "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | undefined {
  const level = thinking && fitLevel(thinking.level, traitsOf(modelName));
  return level === "max" ? "xhigh" : level === "default" ? undefined : level;
}

/** The share of `maxTokens` that each level may spend, where thinking is set by a budget. */
export const BUDGET_SHARES = { minimal: 0.1, low: 0.2, medium: 0.4, high: 0.6, max: 0.8 };
export const DEFAULT_MAX_TOKENS = 16_000;
