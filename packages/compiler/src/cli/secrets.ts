import type { Draft } from "../extract/draft";

const SECRET =
  /\b(pass(word|wd|phrase|code)s?|pwd|secrets?|credentials?|salt|cv[vc]|ssn|t?otp|jwt|(api|access|private|signing|encryption) ?keys?)\b|\btoken( hash)?$/;
// Such a token is a place in a list, and the model needs it.
const CURSOR = /\b(page|next|prev(ious)?|continuation|cursor|sync) token$/;
// These only tell about a secret.
const ABOUT = / (at|id|ids|name|count|url|type)$/;

/** The paths of the fields in a result's schema that are named like secrets and are not masked. */
export function secretsIn(schema: Draft, path = ""): string[] {
  const below = (key: string): string => (path ? `${path}.${key}` : key);
  const {
    properties = {},
    anyOf = [],
    prefixItems = [],
    items,
    additionalProperties,
    $defs = {},
  } = schema;
  return [
    ...Object.entries(properties).flatMap(([key, field]) => {
      if (field.transformed) return [];
      return isSecretName(key) && !isFlag(field) ? below(key) : secretsIn(field, below(key));
    }),
    ...[...anyOf, ...prefixItems, items, additionalProperties].flatMap((each) =>
      each ? secretsIn(each, path) : [],
    ),
    ...Object.entries($defs).flatMap(([name, each]) => secretsIn(each, name)),
  ];
}

function isSecretName(key: string): boolean {
  const words = key
    .replace(/(?<=[a-z\d])(?=[A-Z])|[\W_]+/g, " ")
    .trim()
    .toLowerCase();
  return SECRET.test(words) && !CURSOR.test(words) && !ABOUT.test(words);
}

function isFlag({ type, anyOf }: Draft): boolean {
  return anyOf ? anyOf.every(isFlag) : type === "boolean" || type === "null";
}
