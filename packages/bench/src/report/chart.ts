import type { Results } from "../results.js";
import { formatBound } from "./numbers.js";
import { compare, type Comparison } from "./targets.js";

const WIDTH = 760;
const MARGIN = 20;
const TOP = 76;
const ROW_HEIGHT = 70;
const BAR_LEFT = 170;
const BAR_WIDTH = 490;
const BAR_HEIGHT = 15;

const TITLE = "What Toolscope costs beside its peers";
const SUBTITLE =
  "Medians; shorter is better. Each pair has its own scale. A tick marks the target.";

// The chart has its own background, so it stays legible if the page's theme is not the system's.
const STYLE = `
text { font: 13px system-ui, "DejaVu Sans", sans-serif; fill: #1f2328 }
.heading { font-weight: 600 } .title { font-size: 17px }
.page { fill: #ffffff } .ours { fill: #0969da } .peer { fill: #8c959f } .target { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #6e7681 } .target { stroke: #e6edf3 }
}`;

function pair({ workload, ours, rival, theirs, factor }: Comparison, index: number): string {
  const scale = BAR_WIDTH / Math.max(ours.median, theirs.median);
  const targetX = BAR_LEFT + Math.round((theirs.median / factor) * scale);
  const bar = (y: number, kind: string, label: string, figure: typeof ours): string => {
    const width = Math.max(1, Math.round(figure.median * scale));
    const valueX = Math.max(BAR_LEFT + width, targetX) + 8;
    return `<text x="${MARGIN}" y="${y + 12}">${label}</text>
<rect class="${kind}" x="${BAR_LEFT}" y="${y}" width="${width}" height="${BAR_HEIGHT}"/>
<text x="${valueX}" y="${y + 12}">${formatBound(figure.median, figure)}</text>`;
  };
  return `<g transform="translate(0 ${TOP + index * ROW_HEIGHT})">
<text class="heading" x="${MARGIN}" y="10">${workload}</text>
${bar(19, "ours", "Toolscope", ours)}
${bar(38, "peer", rival.label, theirs)}
<path class="target" d="M${targetX} 16v${BAR_HEIGHT + 6}"/>
</g>`;
}

export function drawChart(results: Results): string {
  // Where a workload has two targets, the first is the one against the best peer.
  const pairs = compare(results).filter(
    ({ metric }, index, all) => all.findIndex((other) => other.metric === metric) === index,
  );
  const height = TOP + pairs.length * ROW_HEIGHT;
  const description = pairs.map(
    ({ workload, ours, rival, theirs }) =>
      `${workload}: Toolscope ${formatBound(ours.median, ours)}; ${rival.label} ${formatBound(theirs.median, theirs)}.`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-labelledby="title description">
<title id="title">${TITLE}</title>
<desc id="description">${description.join("\n")}</desc>
<style>${STYLE}
</style>
<rect class="page" width="${WIDTH}" height="${height}" rx="6"/>
<text class="heading title" x="${MARGIN}" y="32">${TITLE}</text>
<text x="${MARGIN}" y="53">${SUBTITLE}</text>
${pairs.map(pair).join("\n")}
</svg>
`;
}
