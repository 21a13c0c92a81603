import { format } from "prettier";
import { CONTESTANTS, OURS } from "../contestants.js";
import { type Metric, METRICS, type Results } from "../results.js";
import { formatBound, formatFigure, formatNumber } from "./numbers.js";
import { compare, GROWTH_STEPS, MAX_GROWTH } from "./targets.js";

const GROUPS: Record<string, Metric[]> = {
  "Tool loops": ["loop", "injected", "long"],
  "Streamed text": ["text"],
  "Partial objects": ["partials20", "partials200", "partials2000"],
  "Concurrency, start-up and size": ["concurrentCpu", "concurrentMemory", "startup", "bundle"],
};

function section(title: string, headings: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const lines = [headings, headings.map(() => "---"), ...rows].map(
    (row) => `| ${row.join(" | ")} |`,
  );
  return `### ${title}\n\n${lines.join("\n")}\n\n`;
}

function verdict(isMet: boolean): string {
  return isMet ? "Met" : "**Not met**";
}

function targetsSection(results: Results): string {
  const comparisons = compare(results).map(({ workload, ours, rival, theirs, ratio, factor }) => [
    workload,
    formatNumber(ours.median),
    `${formatBound(theirs.median, theirs)}, ${rival.label}`,
    ratio < 1
      ? `${formatNumber(1 / ratio)} times more`
      : `${formatBound(ratio, theirs)} times less`,
    `${formatNumber(factor)} times less`,
    verdict(ratio >= factor),
  ]);
  const growths = GROWTH_STEPS.flatMap(({ workload, from, to }) => {
    const [small, large] = [results[from]?.[OURS], results[to]?.[OURS]];
    if (!small || !large) return [];
    const growth = large.median / small.median;
    const figures = [formatNumber(large.median), `${formatNumber(small.median)}, itself`];
    const ratio = `${formatNumber(growth)} times more`;
    return [
      [
        workload,
        ...figures,
        ratio,
        `At most ${MAX_GROWTH} times more`,
        verdict(growth <= MAX_GROWTH),
      ],
    ];
  });
  const headings = ["Workload", "Toolscope", "Against", "Ratio", "Target", "Result"];
  return section("Targets", headings, [...comparisons, ...growths]);
}

function figuresSection(results: Results, title: string, group: Metric[]): string {
  const metrics = group.filter((metric) => metric in results);
  const rows = CONTESTANTS.flatMap(({ id, label }) => {
    const figures = metrics.map((metric) => results[metric]![id]);
    const cells = figures.map((figure) => (figure ? formatFigure(figure) : ""));
    return figures.some(Boolean) ? [[label, ...cells]] : [];
  });
  return section(title, ["Contestant", ...metrics.map((metric) => METRICS[metric])], rows);
}

export function formatTables(results: Results): Promise<string> {
  const groups = Object.entries(GROUPS).map(([title, group]) =>
    figuresSection(results, title, group),
  );
  return format([targetsSection(results), ...groups].join(""), { parser: "markdown" });
}
