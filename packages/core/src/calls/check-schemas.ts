import { prepareFormat } from "../conversation/formatting";
import type { Format } from "../formats/format";
import { lineageOf } from "../tools/declarations";
import { checkTools, instanceMembersOf } from "../tools/service-tools";
import { type Recipe, recipesOn } from "./recipe";

/**
 * Finds a service's schemas now, so that a missing one fails at start-up and not at its first use.
 * It covers each `@tool`, and each format in a decorator. Give an instance or a class.
 */
export async function checkSchemas(service: object): Promise<void> {
  await checkTools(service);
  for (const { options } of recipesOf(service))
    await prepareFormat(options.format as Format | undefined);
}

function recipesOf(service: object): Recipe[] {
  const level =
    typeof service === "function" ? service : (Reflect.getPrototypeOf(service) ?? service);
  return lineageOf(level).flatMap((Class) => [...recipesOn(Class).values()]);
}

/** For integrations: the keys of a class's `@tool` methods, and whether it has a `@call` or `@prompt`. */
export function outlineOf(Class: object): { tools: string[]; hasCalls: boolean } {
  return { tools: [...instanceMembersOf(Class).keys()], hasCalls: recipesOf(Class).length > 0 };
}
