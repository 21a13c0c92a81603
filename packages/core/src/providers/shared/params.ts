import { FeatureNotSupportedError } from "../../errors";
import { isRecord } from "../../schema/json-schema";
import type { Body } from "../http/body";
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

/** A request's JSON: `fields` with the extra ones merged in, then the lists that are already encoded. */
export function writeBody(
  fields: object,
  extras: readonly (object | undefined)[],
  lists: Record<string, Body>,
): Body {
  let body = fields;
  for (const extra of extras) {
    if (extra)
      body = merge(
        body,
        Object.fromEntries(Object.entries(extra).filter(([key]) => !(key in lists))),
      );
  }
  const parts: Body[number][] = [];
  let text = JSON.stringify(body).slice(0, -1);
  for (const key in lists) {
    if (lists[key]!.length === 0) continue;
    parts.push(`${text}${text === "{" ? "" : ","}"${key}":[`);
    for (const part of lists[key]!) parts.push(part);
    text = "]";
  }
  parts.push(`${text}}`);
  return parts;
}

function merge(base: object, extra: object): object {
  const entries = Object.entries(extra).map(([key, value]: [string, unknown]) => {
    const present: unknown = Reflect.get(base, key);
    return [key, isRecord(present) && isRecord(value) ? merge(present, value) : value] as const;
  });
  return { ...base, ...Object.fromEntries(entries) };
}
