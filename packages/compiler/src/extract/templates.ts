import { ts } from "../typescript";

export const NUMBER_PATTERN = "-?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?";
export const INTEGER_PATTERN = "-?(?:0|[1-9]\\d*)";

/** The regular expression for a template literal type, or undefined if it has none. */
export function templatePattern(type: ts.Type): string | undefined {
  const body = bodyOf(type);
  return body === undefined ? undefined : `^${body}$`;
}

function bodyOf(type: ts.Type): string | undefined {
  if (type.flags & (ts.TypeFlags.String | ts.TypeFlags.Any)) return "[\\s\\S]*";
  if (type.flags & ts.TypeFlags.Number) return NUMBER_PATTERN;
  if (type.flags & ts.TypeFlags.BigInt) return INTEGER_PATTERN;
  if (type.isIntersection()) return type.types.map(bodyOf).find(Boolean);
  if (type.flags & ts.TypeFlags.StringMapping) {
    const { symbol, type: mapped } = type as ts.StringMappingType;
    return mapped.flags & ts.TypeFlags.String ? CASE_PATTERNS[symbol.name] : undefined;
  }
  if (!(type.flags & ts.TypeFlags.TemplateLiteral)) return undefined;

  const { texts, types } = type as ts.TemplateLiteralType;
  const holes = types.map(bodyOf);
  if (holes.includes(undefined)) return undefined;
  return texts
    .map((text, index) => {
      const next = texts[index + 1];
      const isMiddleString = holes[index] === "[\\s\\S]*" && index + 2 < texts.length;
      // As in TypeScript, a string ends at the first delimiter. That also keeps matching linear.
      const hole = !isMiddleString ? holes[index] : next ? upTo(next) : "[\\s\\S]";
      return escapePattern(text) + (hole ?? "");
    })
    .join("");
}

const CASE_PATTERNS: Partial<Record<string, string>> = {
  Uppercase: "\\P{Changes_When_Uppercased}*",
  Lowercase: "\\P{Changes_When_Lowercased}*",
  Capitalize: "(?:\\P{Changes_When_Uppercased}[\\s\\S]*)?",
  Uncapitalize: "(?:\\P{Changes_When_Lowercased}[\\s\\S]*)?",
};

function upTo(delimiter: string): string {
  return delimiter.length === 1
    ? `[^${escapePattern(delimiter)}]*`
    : `(?:(?!${escapePattern(delimiter)})[\\s\\S])*`;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
