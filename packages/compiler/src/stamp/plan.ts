import { type Analysis, toolsOf } from "../extract";
import type { Site } from "../extract/found";

/** What one source file's compiled form has to gain. */
export interface FilePlan {
  readonly sites: readonly Site[];
  /** Classes that it does not export, but that another file's tools take. */
  readonly hiddenExports: readonly string[];
}

export function planStamps(analysis: Analysis): Map<string, FilePlan> {
  const plans = new Map<string, FilePlan>();
  for (const [file, sites] of analysis.files) plans.set(file, { sites, hiddenExports: [] });
  for (const { outcome } of toolsOf(analysis)) {
    for (const source of "signature" in outcome ? outcome.classSources : []) {
      if (source.kind !== "module" || source.exportName !== undefined) continue;
      const { sites = [], hiddenExports = [] } = plans.get(source.file) ?? {};
      plans.set(source.file, {
        sites,
        hiddenExports: [...new Set([...hiddenExports, source.name])],
      });
    }
  }
  return plans;
}
