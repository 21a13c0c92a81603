// This entry runs inside the app, so it loads TypeScript only to tell two classes of one name apart.
import { existsSync, statSync } from "node:fs";
import { findSourceMap } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { SignatureAnswer, SignatureQuery } from "toolscope";
import { fingerprint } from "../fingerprint";
import { ancestors } from "../paths";
import { readCache, writeCache } from "./cache";
import { loadClasses } from "./classes";
import { type Frame, framesOf, projectFramesOf } from "./frames";
import type { ChildAnswer, Manifest } from "./manifest";
import { type Picked, pickEntry, pickFormatClass, pickInherited } from "./pick";

/** Finds the signature of the tool or format that was declared at the query's stack trace. */
export function findSignature(query: SignatureQuery): SignatureAnswer {
  const frames = query.format === "class" ? projectFramesOf(query.stack) : framesOf(query.stack);
  const file = frames[0]?.file;
  if (file === undefined || !existsSync(file)) {
    return {
      problem:
        "Its source file was not found. Run `toolscope build` after tsc, and bundle or deploy that output.",
    };
  }
  const project = [...ancestors(dirname(file))].find((directory) =>
    existsSync(join(directory, "tsconfig.json")),
  );

  for (const subject of project === undefined ? [file] : [project, file]) {
    const cached = answerFrom(readCache(subject), query, frames);
    // A failure may be cured by a file that did not exist, so it is not trusted.
    if (cached && "signature" in cached) return cached;
  }
  const extracted = extractInChild(file);
  if ("problem" in extracted) return extracted;
  writeCache(extracted.wholeProject ? (project ?? file) : file, extracted);
  const answer = answerFrom(extracted, query, frames);
  if (answer || query.format !== "class") return answer ?? { problem: notFound(query, frames[0]!) };

  // The class may have come through a helper, from a file that never mentions Toolscope.
  const callers = frames
    .map((frame) => frame.file)
    .filter((each) => !each.includes("node_modules"));
  const whole = extractInChild(file, [file, ...callers]);
  if ("problem" in whole) return whole;
  writeCache(file, whole);
  return answerFrom(whole, query, frames) ?? { problem: notFound(query, frames[0]!) };
}

function notFound({ format, owner: { name } }: SignatureQuery, { file, line }: Frame): string {
  if (format === "type")
    return `No type was found at ${file}:${line}. Write it out, as in llm.format<Book>(), and check that "toolscope" resolves from that file.${process.versions.bun ? " Bun hides a call whose result is returned at once: make the format outside the function." : ""}`;
  if (format === "class") {
    return `At ${file}:${line}, the class is from a package or is not seen to be a format. Write llm.format<${name}>(); or, if it is passed through a function of yours, type that parameter as llm.FormatSpec<T>.`;
  }
  return `It was not found in ${file}. Write @tool on the method itself, or llm.tool(fn) on the function itself, and check that "toolscope" resolves from that file.`;
}

function pick(
  manifest: Manifest,
  query: SignatureQuery,
  frames: readonly Frame[],
): Picked | undefined {
  const { file } = frames[0]!;
  if (query.format === "class") return pickFormatClass(manifest, query, file);
  const listed = manifest.files[file];
  const entry =
    listed &&
    pickEntry(
      listed.entries,
      query,
      frames.filter((frame) => frame.file === file),
    );
  return entry && { entry, listed, file };
}

function answerFrom(
  manifest: Manifest | undefined,
  query: SignatureQuery,
  frames: readonly Frame[],
): SignatureAnswer | undefined {
  const picked = manifest && pick(manifest, query, frames);
  if (!picked) return undefined;
  const { entry: own, listed, file } = picked;
  if (listed.fingerprint !== fingerprint(manifest.files[file] ? file : listed.source))
    return undefined;
  const editedAt = statSync(listed.source).mtimeMs;
  if (editedAt > query.declaredAt + 1 && editedAt <= Date.now()) {
    return { problem: `${listed.source} was edited after it was loaded. Restart the program.` };
  }

  const heirs = query.heirs?.map(({ name }) => name) ?? [];
  const inherited = heirs.length > 0 ? pickInherited(manifest, own, heirs) : undefined;
  const { answer } = inherited?.entry ?? own;
  if ("problem" in answer) return answer;
  const { signature, classSources } = answer;
  const place = {
    anchor: query.heirs?.find(({ name }) => name === inherited?.entry.owner) ?? query.owner,
    ownName: query.format === "class" ? own.owner : undefined,
    source: inherited?.source ?? listed.source,
    outputs: runsOutput(file, listed.source, manifest) ? manifest.outputs : {},
  };
  return {
    signature: {
      ...signature,
      loadClasses: () => loadClasses(classSources, query.parameterTypes ?? [], place),
    },
  };
}

/** With source maps on, a stack trace names the source even where its compiled form runs. */
function runsOutput(traced: string, source: string, { outputs }: Manifest): boolean {
  const output = outputs[source];
  if (traced !== source || output === undefined) return traced !== source;
  return (
    require.cache[output] !== undefined || findSourceMap(pathToFileURL(output).href) !== undefined
  );
}

/** A child keeps TypeScript's memory, and the app's loaders and mocks, apart from each other. */
function extractInChild(file: string, callers: readonly string[] = []): ChildAnswer {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status, stdout, stderr, error } = spawnSync(
    process.execPath,
    [join(__dirname, "child.js"), file, ...callers],
    {
      encoding: "utf8",
      maxBuffer: Infinity,
      env: { ...process.env, NODE_OPTIONS: "", NODE_V8_COVERAGE: "" },
    },
  );
  if (status === 0) return JSON.parse(stdout) as ChildAnswer;
  return {
    problem: `The compiler failed on ${file}. Run \`toolscope build\` to see more.\n${error?.message ?? stderr}`,
  };
}
