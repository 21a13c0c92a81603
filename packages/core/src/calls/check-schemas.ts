import type { Format } from "../formats/format";
import { prepareFormat } from "../models/formatting";
import { checkTools } from "../tools/service-tools";
import { recipes } from "./callables";

/**
 * Finds a service's schemas now, so that a missing one fails at start-up and not at its first use.
 * It covers each `@tool`, and each format in a decorator. Give an instance or a class.
 */
export async function checkSchemas(service: object): Promise<void> {
  await checkTools(service);
  const start = typeof service === "function" ? (service.prototype as object | undefined) : service;
  for (let level = start ?? null; level; level = Reflect.getPrototypeOf(level)) {
    for (const { value } of Object.values(Object.getOwnPropertyDescriptors(level)))
      await prepareFormat(recipes.get(value as object)?.options.format as Format | undefined);
  }
}
