import type { RequestListener } from "node:http";
import { basename, extname, join } from "node:path";
import { build } from "esbuild";

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
};

// Zod, which the AI SDK uses, compiles its checks at run time.
const POLICY = "default-src 'self' 'unsafe-eval'; img-src data:; frame-ancestors 'none'";

/** Bundles the page in memory, and gives a listener that serves it. */
export async function servePage(): Promise<RequestListener> {
  const { outputFiles } = await build({
    absWorkingDir: join(__dirname, "page"),
    entryPoints: ["index.html", "app.tsx", "style.css"],
    loader: { ".html": "copy" },
    bundle: true,
    minify: true,
    outdir: "dist",
    write: false,
  });
  return (request, response) => {
    const name = request.url!.split("?")[0]!.slice(1) || "index.html";
    const file = outputFiles.find(({ path }) => basename(path) === name);
    if (!file) return void response.writeHead(404).end("There is no such page.");
    response.writeHead(200, {
      "content-type": `${TYPES[extname(name)]}; charset=utf-8`,
      "content-security-policy": POLICY,
    });
    response.end(file.contents);
  };
}
