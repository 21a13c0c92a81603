import { unplugin } from ".";
import type { PluginOptions } from "./options";

/** Stamps tool schemas into a build by vite. */
function toolscope(options?: PluginOptions): { name: string } {
  return unplugin.vite(options);
}

export = toolscope;
