import { unplugin } from ".";
import type { PluginOptions } from "./options";

/** Stamps tool schemas into a build by webpack. */
function toolscope(options?: PluginOptions): { apply(compiler: object): void } {
  return unplugin.webpack(options);
}

export = toolscope;
