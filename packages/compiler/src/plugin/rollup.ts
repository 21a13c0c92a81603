import { unplugin } from ".";
import type { PluginOptions } from "./options";

/** Stamps tool schemas into a build by rollup. */
function toolscope(options?: PluginOptions): { name: string } {
  return unplugin.rollup(options);
}

export = toolscope;
