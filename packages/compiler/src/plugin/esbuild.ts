import { unplugin } from ".";
import type { PluginOptions } from "./options";

/** Stamps tool schemas into a build by esbuild. */
function toolscope(options?: PluginOptions): { name: string; setup(build: object): void } {
  return unplugin.esbuild(options);
}

export = toolscope;
