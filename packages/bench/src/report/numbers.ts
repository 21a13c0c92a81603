import type { Figure } from "../results.js";

export function formatNumber(value: number): string {
  const precision = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", precision);
}

/** A run that was stopped gives only a lower bound, and so does a ratio made from it. */
export function formatBound(value: number, { stoppedAt }: Figure): string {
  return `${stoppedAt === undefined ? "" : "over "}${formatNumber(value)}`;
}

export function formatFigure(figure: Figure): string {
  const { median, min, max, count, partials, stoppedAt } = figure;
  return [
    formatBound(median, figure),
    count > 1 ? ` (${formatNumber(min)}–${formatNumber(max)})` : "",
    stoppedAt === undefined ? "" : ` (stopped at ${Math.round(stoppedAt * 100)}%)`,
    partials === undefined ? "" : `; ${formatNumber(partials)} partial${partials === 1 ? "" : "s"}`,
  ].join("");
}
