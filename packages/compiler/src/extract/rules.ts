import { ts } from "../typescript";
import { constantOf } from "./constants";
import { type Applied, findApplied, optionOf, optionValue } from "./decorators";
import { constrain, type Draft } from "./draft";
import { escapePattern } from "./templates";

const VALIDATOR = "class-validator";

type Keywords = Record<string, unknown>;

const pattern = (source: string) => (): Keywords => ({ pattern: source });

/** What JSON Schema can say of each class-validator rule, given its arguments' values. */
const KEYWORDS: Partial<Record<string, (first: unknown, second: unknown) => Keywords>> = {
  IsInt: () => ({ integer: true }),
  Min: (minimum) => ({ minimum }),
  Max: (maximum) => ({ maximum }),
  IsPositive: () => ({ exclusiveMinimum: 0 }),
  IsNegative: () => ({ exclusiveMaximum: 0 }),
  IsDivisibleBy: (multipleOf) => ({ multipleOf }),
  IsLatitude: () => ({ minimum: -90, maximum: 90 }),
  IsLongitude: () => ({ minimum: -180, maximum: 180 }),
  IsNotEmpty: () => ({ minLength: 1 }),
  MinLength: (minLength) => ({ minLength }),
  MaxLength: (maxLength) => ({ maxLength }),
  Length: (minLength, maxLength) => ({ minLength, maxLength }),
  Contains: (seed) => ({ pattern: typeof seed === "string" ? escapePattern(seed) : undefined }),
  IsEmail: (options) => ({ format: options === undefined ? "email" : undefined }),
  IsUUID: () => ({ format: "uuid" }),
  IsUrl: (options) => ({
    format: (options as Keywords | undefined)?.require_protocol === false ? undefined : "uri",
  }),
  IsFQDN: (options) => ({ format: options === undefined ? "hostname" : undefined }),
  IsIP: (version) => ({
    format:
      version === 4 || version === "4"
        ? "ipv4"
        : version === 6 || version === "6"
          ? "ipv6"
          : undefined,
  }),
  IsRFC3339: () => ({ format: "date-time" }),
  // A date, with or without a time; no one format covers both.
  IsDateString: pattern("^\\d{4}-\\d{2}-\\d{2}"),
  IsISO8601: pattern("^\\d{4}-\\d{2}-\\d{2}"),
  IsAlpha: (locale) => (locale === undefined ? { pattern: "^[A-Za-z]+$" } : {}),
  IsAlphanumeric: (locale) => (locale === undefined ? { pattern: "^[A-Za-z0-9]+$" } : {}),
  IsNumberString: (options) => (options === undefined ? { pattern: "^[+-]?(\\d*\\.)?\\d+$" } : {}),
  IsMongoId: pattern("^[0-9A-Fa-f]{24}$"),
  IsLowercase: pattern("^[^A-Z]*$"),
  IsUppercase: pattern("^[^a-z]*$"),
  ArrayNotEmpty: () => ({ minItems: 1 }),
  ArrayMinSize: (minItems) => ({ minItems }),
  ArrayMaxSize: (maxItems) => ({ maxItems }),
  ArrayUnique: () => ({ uniqueItems: true }),
  IsNotEmptyObject: () => ({ minProperties: 1 }),
};

const TYPES: Partial<Record<string, string>> = {
  IsString: "string",
  IsNumber: "number",
  IsInt: "number",
  IsBoolean: "boolean",
  IsArray: "array",
  IsObject: "object",
};

// Every other built-in rule refuses undefined and null.
const TOLERATES_ABSENCE =
  /^(IsOptional|ValidateIf|Allow|Validate(Nested|Promise|By)?|IsEmpty|NotEquals|IsNotIn|Equals|IsIn)$/;

export function isMarkedOptional(decorators: readonly Applied[]): boolean {
  return ["IsOptional", "ValidateIf"].some((name) => findApplied(decorators, VALIDATOR, name));
}

/** Whether class-validator would refuse the property if it were absent or null. */
export function refusesAbsence(decorators: readonly Applied[]): boolean {
  return (
    !isMarkedOptional(decorators) &&
    builtInRules(decorators).some(({ name }) => !TOLERATES_ABSENCE.test(name))
  );
}

function builtInRules(decorators: readonly Applied[]): Applied[] {
  return decorators.filter(({ from, args }) => from === VALIDATOR && !optionOf(args, "validateIf"));
}

/**
 * Adds a property's rules to its schema.
 * @param levels The decorators of each declaration, the most derived class's first.
 */
export function applyRules(
  checker: ts.TypeChecker,
  schema: Draft,
  levels: readonly (readonly Applied[])[],
): void {
  if (findApplied(levels.flat(), VALIDATOR, "ValidateIf")) return;
  const isEach = (rule: Applied): boolean => optionValue(checker, rule.args, "each") === true;
  const nearer = new Set<string>();
  for (const level of levels) {
    // A subclass's rule replaces an inherited one of the same name, as it does at run time.
    const rules = builtInRules(level).filter((rule) => !nearer.has(`${rule.name} ${isEach(rule)}`));
    for (const rule of rules) {
      nearer.add(`${rule.name} ${isEach(rule)}`);
      for (const target of isEach(rule) ? membersOf(schema) : [schema])
        applyRule(checker, target, rule);
    }
  }
}

function membersOf(schema: Draft): Draft[] {
  if (schema.anyOf) return schema.anyOf.flatMap(membersOf);
  if (schema.conversion === "Map") return [schema.additionalProperties as Draft];
  return [schema.items ?? schema];
}

function applyRule(checker: ts.TypeChecker, schema: Draft, { name, args }: Applied): void {
  // A rule on a Date is about the built value, not about the text that is sent.
  if (typeof schema.conversion === "string" && schema.conversion !== "Set") return;
  if (TYPES[name] && !(schema.type ?? schema.anyOf ?? schema.$ref ?? schema.enum))
    schema.type = TYPES[name];

  const own = args.filter(
    (arg) =>
      !["each", "message", "groups", "always", "context"].some((key) => optionOf([arg], key)),
  );
  const [first, second] = own.map((arg) => constantOf(checker, arg));
  if (name === "IsIn" || name === "IsEnum" || name === "Equals") {
    const values =
      name === "Equals" ? [first] : name === "IsEnum" ? enumValues(checker, own[0], first) : first;
    if (Array.isArray(values) && !values.includes(undefined)) restrict(schema, values);
    return;
  }
  // It compares what a function makes of each item.
  if (name === "ArrayUnique" && own.length > 0) return;
  const keywords =
    name === "Matches" ? { pattern: patternOf(own, first) } : KEYWORDS[name]?.(first, second);
  for (const [keyword, value] of Object.entries(keywords ?? {})) {
    if (value !== undefined) constrain(schema, keyword, value, { orItems: false });
  }
}

function enumValues(
  checker: ts.TypeChecker,
  entity: ts.Expression | undefined,
  constant: unknown,
): unknown {
  if (typeof constant === "object" && constant !== null) return Object.values(constant);
  const declaration =
    entity && checker.getTypeAtLocation(entity).symbol?.declarations?.find(ts.isEnumDeclaration);
  return declaration?.members.map((member) => checker.getConstantValue(member));
}

function restrict(schema: Draft, values: readonly unknown[]): void {
  for (const branch of schema.anyOf ?? [schema]) {
    const types = [branch.type ?? []].flat();
    if (!types.some((type) => type !== "null" && type !== "array" && type !== "object")) continue;
    const allowed = types.includes("null") ? [...new Set([...values, null])] : [...values];
    branch.enum = branch.enum?.filter((value) => allowed.includes(value)) ?? allowed;
  }
}

/** A JSON Schema pattern has no flags, and runs in Unicode mode. */
function patternOf(
  [expression, flags]: readonly ts.Expression[],
  constant: unknown,
): string | undefined {
  const literal =
    expression && ts.isRegularExpressionLiteral(expression)
      ? /^\/(.*)\/u?$/s.exec(expression.text)?.[1]
      : undefined;
  const source = literal ?? (typeof constant === "string" && !flags ? constant : undefined);
  try {
    return source !== undefined && RegExp(source, "u") ? source : undefined;
  } catch {
    return undefined;
  }
}
