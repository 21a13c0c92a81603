import type { llm } from "toolscope";
import { isRecord } from "toolscope/integration";
import { isString } from "../values";

type Node = Record<string, unknown>;

const HOLDS_SCHEMA_MAP = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
const HOLDS_SCHEMAS =
  /^((any|one|all)Of|not|if|then|else|items|prefixItems|contains|propertyNames|(additional|unevaluated)(Properties|Items))$/;

/** Rewrites a server's input schema, of whichever draft, as JSON Schema 2020-12. */
export function toParameters(inputSchema: unknown): llm.JsonSchema {
  const given = inputSchema ?? {};
  // `llm.tool` says what is wrong with anything else.
  if (!isRecord(given)) return given as llm.JsonSchema;
  const root = upgrade({ type: "object", ...given }) as Node;
  // Some providers refuse parameters that have no `properties`.
  root.properties ??= {};
  declareRequired(root);
  return root;
}

function upgrade(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(upgrade);
  if (!isRecord(schema)) return schema;
  const node = Object.fromEntries(
    Object.entries(schema)
      // Go writes an unset keyword as null. A null default would be sent, whatever the type allows.
      .filter(([keyword, held]) => held !== null || keyword === "const")
      .map(([keyword, held]) => [keyword, upgradeHeld(keyword, held)]),
  );
  upgradeTuple(node);
  upgradeBound(node, "minimum", "exclusiveMinimum");
  upgradeBound(node, "maximum", "exclusiveMaximum");
  upgradeNullable(node);
  leavePatternToServer(node);
  if (typeof node.required === "boolean") delete node.required;
  // This is how a free-form object is often written. Left in, it would refuse every key.
  if (isRecord(node.properties) && Object.keys(node.properties).length === 0)
    delete node.properties;
  declareRequired(node);
  return node;
}

function upgradeHeld(keyword: string, held: unknown): unknown {
  if (HOLDS_SCHEMAS.test(keyword)) return upgrade(held);
  if (HOLDS_SCHEMA_MAP.test(keyword) && isRecord(held))
    return Object.fromEntries(Object.entries(held).map(([key, each]) => [key, upgrade(each)]));
  if (keyword === "$ref" && isString(held))
    return held.replace(/\/items(?=\/\d+(\/|$))/g, "/prefixItems");
  return held;
}

function upgradeTuple(node: Node): void {
  if (!Array.isArray(node.items)) return;
  node.prefixItems = node.items;
  node.items = node.additionalItems;
  delete node.additionalItems;
}

/** Draft 4 marks a bound as exclusive with a flag. */
function upgradeBound(node: Node, bound: string, exclusive: string): void {
  if (node[exclusive] === true) [node[exclusive], node[bound]] = [node[bound], undefined];
  else if (node[exclusive] === false) delete node[exclusive];
}

/** OpenAPI 3.0's way to allow null. */
function upgradeNullable(node: Node): void {
  if (node.nullable === true && isString(node.type)) node.type = [node.type, "null"];
  delete node.nullable;
}

/** A pattern in another language's dialect is shown to the model, and checked by the server. */
function leavePatternToServer(node: Node): void {
  const { pattern, description } = node;
  if (!isString(pattern)) return;
  try {
    RegExp(pattern, "u");
  } catch {
    node.description = [description, `Must match ${pattern}`].filter(isString).join("\n");
    delete node.pattern;
  }
}

/** Undeclared keys are refused, so one that is only listed as required could never be given. */
function declareRequired(node: Node): void {
  const { required, properties } = node;
  if (!Array.isArray(required) || !isRecord(properties) || "additionalProperties" in node) return;
  const missing = required.filter((key) => !Object.hasOwn(properties, key));
  if (missing.length > 0)
    node.properties = { ...properties, ...Object.fromEntries(missing.map((key) => [key, {}])) };
}
