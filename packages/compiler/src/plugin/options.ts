export interface PluginOptions {
  /** The tsconfig to read types with. By default, the one that lists each file. */
  tsconfig?: string;
}
