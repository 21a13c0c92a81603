import { relative } from "node:path";
import type { Draft } from "../extract/draft";
import type { ListedTool } from "./report";

const SHOWN_IN_TYPE =
  /^(type|description|enum|const|anyOf|items|prefixItems|(additional|pattern)?[pP]roperties|required|\$ref|\$defs)$/;

/** A tool and its schema, for a person to read. */
export function renderTool({
  name,
  description,
  parameters,
  returns,
  service,
  strict,
  position,
}: ListedTool): string {
  const schema = parameters as Draft;
  const where = `${service ? `${service}, ` : ""}${relative(process.cwd(), position.file)}:${position.line}`;
  return [
    `${name}  (${where})${strict === undefined ? "" : `  strict: ${strict}`}`,
    ...description.split("\n").map((line) => `  ${line}`.trimEnd()),
    ...memberLines(schema, "  "),
    ...definitionLines(schema),
    ...fieldLines("returns", returns, "  "),
    ...definitionLines(returns),
  ].join("\n");
}

function definitionLines({ $defs = {} }: Draft): string[] {
  return Object.entries($defs).flatMap(([key, each]) => fieldLines(`where ${key}`, each, "  "));
}

function fieldLines(label: string, schema: Draft, indent: string): string[] {
  const text = schema.description ? `  # ${schema.description.replaceAll("\n", " ")}` : "";
  return [`${indent}${label}: ${typeText(schema)}${text}`, ...memberLines(schema, `${indent}    `)];
}

function memberLines(schema: Draft, indent: string): string[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, each]) =>
    fieldLines(`- ${key}${schema.required?.includes(key) ? "" : "?"}`, each, indent),
  );
  const inner = innerSchemas(schema)
    .map((each) => memberLines(each, indent))
    .filter((lines) => lines.length > 0);
  return [
    ...own,
    ...inner.flatMap((lines, index) =>
      index > 0 ? [`${indent}${schema.anyOf ? "or" : "then"}`, ...lines] : lines,
    ),
  ];
}

function innerSchemas({
  anyOf = [],
  prefixItems = [],
  items,
  additionalProperties,
  patternProperties = {},
}: Draft): Draft[] {
  return [
    ...anyOf,
    ...prefixItems,
    ...(items ? [items] : []),
    ...Object.values(patternProperties),
    ...(additionalProperties ? [additionalProperties] : []),
  ];
}

function typeText(schema: Draft): string {
  const constraints = Object.entries(schema)
    .filter(([keyword]) => !SHOWN_IN_TYPE.test(keyword))
    .map(([keyword, value]) =>
      keyword === "transformed" ? "before its @Transform" : `${keyword} ${JSON.stringify(value)}`,
    );
  return bareType(schema) + (constraints.length > 0 ? ` (${constraints.join(", ")})` : "");
}

function bareType(schema: Draft): string {
  const inner = innerSchemas(schema).map(typeText);
  if (schema.$ref) return schema.$ref.split("/").at(-1)!;
  if (schema.enum || "const" in schema)
    return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" | ");
  if (schema.anyOf) return inner.join(" | ");
  if (schema.prefixItems) return `[${inner.join(", ")}${schema.items ? "…" : ""}]`;
  const type = [schema.type ?? "anything"].flat().join(" | ");
  return inner.length > 0 ? `${type}<${inner.join(" | ")}>` : type;
}
