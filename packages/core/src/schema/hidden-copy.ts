// A bundle made without Toolscope's plugin can hold a class-transformer that nothing outside it can
// reach. Its decorators leave no trace on a class, so the only sign of it is in the app's own code.

// Minifiers keep the names of properties.
const STORAGE = /\._excludeMetadatas\s*=[^;,]*new Map/;
// A bundle that has the plugin's code, or Toolscope itself, has this key.
const WITHIN_REACH = "toolscope:class-transformer";
const RELATIVE_IMPORT = /(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']+\.[cm]?js)["']/g;
const FRAME = /(?:\(|at )((?:file:|\/|[A-Z]:\\).+?):\d+:\d+/g;

let firstTool: { readonly stack?: string } | undefined;
let isHidden: boolean | undefined;

/** Notes where the app's code is, since a platform's launcher may be the program that Node runs. */
export function noteAppCode(capture: () => { readonly stack?: string }): void {
  firstTool ??= capture();
}

export function hasHiddenTransformer(): boolean {
  if (isHidden !== undefined) return isHidden;
  const code = appCode();
  const hasStorage = code.some((text) => STORAGE.test(text));
  return (isHidden = hasStorage && !code.some((text) => text.includes(WITHIN_REACH)));
}

/** The text of the app's own JavaScript files, with the chunks that they import. */
function appCode(): string[] {
  const fs = globalThis.process?.getBuiltinModule?.("node:fs");
  if (!fs) return [];
  const path = process.getBuiltinModule("node:path");
  const { fileURLToPath } = process.getBuiltinModule("node:url");
  const frames = [...(firstTool?.stack ?? "").matchAll(FRAME)].map(([, file]) =>
    file!.startsWith("file:") ? fileURLToPath(file!) : file!,
  );
  const files = new Set(
    [process.argv[1] ?? "", ...frames].filter(
      (file) => /\.[cm]?js$/.test(file) && !file.includes("node_modules"),
    ),
  );
  const texts: string[] = [];
  for (const file of files) {
    if (!fs.existsSync(file)) continue;
    const text = fs.readFileSync(file, "utf8");
    texts.push(text);
    for (const [, imported] of text.matchAll(RELATIVE_IMPORT))
      files.add(path.resolve(path.dirname(file), imported!));
  }
  return texts;
}
