import * as abort from "./abort";
import * as base from "./base";
import { brand } from "./brand";
import * as parse from "./parse";
import * as provider from "./provider";
import * as run from "./run";
import * as tool from "./tool";

/** Every error class, by a name that no minifier changes. */
export const ERROR_CLASSES: Record<string, Function> = Object.fromEntries(
  Object.entries({ ...abort, ...base, ...parse, ...provider, ...run, ...tool }).filter(
    ([, value]) => value.prototype instanceof Error,
  ),
);

brand(ERROR_CLASSES);
