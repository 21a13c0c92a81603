import { resolve } from "node:path";
import MagicString from "magic-string";
import { createUnplugin } from "unplugin";
import { type Analysis, analyze, analyzeAround, problemsOf, problemsOfTool } from "../extract";
import { areUnchanged, fingerprint } from "../fingerprint";
import { formatProblem, ProjectError } from "../problem";
import { loadProject } from "../project/config";
import { findOwner, TYPESCRIPT_FILE } from "../project/owner";
import { stampEdits } from "../stamp/edits";
import { type FilePlan, planStamps } from "../stamp/plan";
import type { PluginOptions } from "./options";

interface Reading {
  readonly analysis: Analysis;
  readonly plans: ReadonlyMap<string, FilePlan>;
  readonly covered: ReadonlySet<string>;
}

// Each copy of class-transformer knows only the classes that it decorated, so the runtime needs all.
const TRANSFORMER_STORAGE = /[\\/]class-transformer[\\/](cjs|esm5|esm2015)[\\/]storage\.js$/;
const OTHER_PACKAGE_FILE =
  /[\\/]node_modules[\\/](?!(.*[\\/])?class-transformer[\\/]\w+[\\/]storage\.js$)/;

export const unplugin = createUnplugin<PluginOptions | undefined, false>(({ tsconfig } = {}) => {
  let readings: Reading[] = [];
  const isFresh = ({ analysis }: Reading): boolean => areUnchanged(analysis.dependencies);
  const dropStale = (): void => void (readings = readings.filter(isFresh));

  function read(file: string): Reading {
    const given = tsconfig === undefined ? undefined : loadProject(tsconfig);
    const { project, isListed } = given
      ? { project: given, isListed: given.files.includes(file) }
      : findOwner(file);
    const analysis = isListed ? analyze(project) : analyzeAround(project, file, false);
    const covered = new Set([file, ...Object.keys(analysis.dependencies)]);
    const reading = { analysis, plans: planStamps(analysis), covered };
    readings.push(reading);
    return reading;
  }

  return {
    name: "toolscope",
    // After TypeScript loaders, which would type-check the stamps. esbuild gives the source itself.
    enforce: "post",
    buildStart: dropStale,
    watchChange: dropStale,
    transform: {
      filter: {
        id: { include: [TYPESCRIPT_FILE, TRANSFORMER_STORAGE], exclude: OTHER_PACKAGE_FILE },
      },
      handler(code, id) {
        const build = TRANSFORMER_STORAGE.exec(id)?.[1];
        if (build) {
          const storage = `${build === "cjs" ? "exports." : ""}defaultMetadataStorage`;
          const listing = `(globalThis[Symbol.for("toolscope:class-transformer")]??=new Set).add(${storage});`;
          return { code: `${code}\n;${listing}`, map: null };
        }
        const file = resolve(id);
        if (fingerprint(file) === "") return undefined;
        const reading =
          readings.find(({ plans }) => plans.has(file)) ??
          readings.find(({ covered }) => covered.has(file)) ??
          read(file);
        const plan = reading.plans.get(file);
        if (!plan) return undefined;
        // Bundlers cache this result, and any of these files can change it.
        for (const dependency of reading.covered)
          if (
            !dependency.includes("node_modules") &&
            reading.analysis.dependencies[dependency] !== ""
          )
            this.addWatchFile(dependency);

        // Broken tools in files that are not part of the bundle do not stop it.
        const problems = problemsOf(reading.analysis);
        const own = plan.sites.flatMap(({ tools }) => tools).flatMap(problemsOfTool);
        if (own.some((problem) => problems.includes(problem))) {
          // Reported, not thrown: after a throw, esbuild forgets which files to watch.
          this.error(problems.map((problem) => formatProblem(problem)).join("\n"));
          return code;
        }
        const edits = stampEdits(file, code, plan, (source) => source);
        if (!edits)
          throw new ProjectError(
            `The tools of ${file} were lost by an earlier plugin. Use a target of ES2015 or later, and minify last.`,
          );
        const edited = new MagicString(code);
        for (const { start, text } of edits) edited.appendLeft(start, text);
        return {
          code: edited.toString(),
          map: edited.generateMap({ source: id, hires: "boundary", includeContent: true }),
        };
      },
    },
  };
});
