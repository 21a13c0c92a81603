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
import { type Frame, framesOf } from "./frames";
import type { ChildAnswer, Manifest } from "./manifest";
import { pickEntry, pickInherited } from "./pick";

/** Finds the signature of the tool that was declared at the query's stack trace. */
export function findSignature(query: SignatureQuery): SignatureAnswer {
  const frames = framesOf(query.stack);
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
  return (
    answerFrom(extracted, query, frames) ?? {
      problem:
        `It was not found in ${file}. Write @tool on the method itself, or llm.tool(fn) on the ` +
        'function itself, and check that "toolscope" resolves from that file.',
    }
  );
}

function answerFrom(
  manifest: Manifest | undefined,
  query: SignatureQuery,
  frames: readonly Frame[],
): SignatureAnswer | undefined {
  const { file } = frames[0]!;
  const listed = manifest?.files[file];
  if (!manifest || !listed || listed.fingerprint !== fingerprint(file)) return undefined;
  const own = pickEntry(
    listed.entries,
    query,
    frames.filter((frame) => frame.file === file),
  );
  if (!own) return undefined;
  const editedAt = statSync(listed.source).mtimeMs;
  if (editedAt > query.declaredAt + 1 && editedAt <= Date.now()) {
    return { problem: `${listed.source} was edited after it was loaded. Restart the program.` };
  }

  const inherited =
    "problem" in own.answer
      ? pickInherited(manifest, own, query.heirs?.map(({ name }) => name) ?? [])
      : undefined;
  const { answer } = inherited?.entry ?? own;
  if ("problem" in answer) return answer;
  const { signature, classSources } = answer;
  const place = {
    anchor: query.heirs?.find(({ name }) => name === inherited?.entry.owner) ?? query.owner,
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
function extractInChild(file: string): ChildAnswer {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status, stdout, stderr, error } = spawnSync(
    process.execPath,
    [join(__dirname, "child.js"), file],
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
