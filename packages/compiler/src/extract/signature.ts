import { isDeepStrictEqual } from "node:util";
import type { Binding, Signature } from "toolscope";
import { type Docs, docsOf, isHidden, type ValueDocs } from "../docs/comment";
import type { Problem } from "../problem";
import { hasMarker, lastName, plainName } from "../syntax";
import { ts } from "../typescript";
import { constantOf } from "./constants";
import { type Draft, finishDraft } from "./draft";
import type { AnswerType, Callable, Subject } from "./found";
import { SchemaGenerator } from "./generator";
import { isInjected } from "./injected";
import { allowsAbsence, HIDDEN_BUT_REQUIRED } from "./properties";

type Reading =
  | { readonly signature: Signature; readonly classes: readonly ts.ClassLikeDeclaration[] }
  | { readonly problems: readonly Problem[] };

/** One of the tool's parameters, as the model sees it. */
interface Field {
  readonly name: string;
  readonly schema: Draft;
  readonly required: boolean;
  /** Whether it has a default that the schema does not give as a scalar. */
  readonly isComputed?: boolean;
}

/** Reads a method's or function's parameters and comments, or a format's type, into a signature. */
export function readSignature(checker: ts.TypeChecker, subject: Subject): Reading {
  const generator = new SchemaGenerator(checker, subject, false);
  const { parameters, bindings, computedDefaults } = readSubject(generator, subject);
  if (generator.problems.length > 0) return { problems: generator.problems };

  let conversions = finishDraft(parameters);
  let accepted: Draft | undefined;
  if (generator.classes.some(({ dto }) => dto.transformed)) {
    accepted = readSubject(new SchemaGenerator(checker, subject, true), subject).parameters;
    conversions = finishDraft(accepted);
  }
  const signature = {
    name: subject.name,
    description: "docs" in subject ? subject.docs.text : "",
    parameters,
    ...(accepted && !isDeepStrictEqual(accepted, parameters) && { accepted }),
    bindings,
    ...(computedDefaults.length > 0 && { computedDefaults }),
    ...(Object.keys(conversions).length > 0 && { conversions }),
    ...(generator.classes.length > 0 && { classes: generator.classes.map(({ dto }) => dto) }),
  };
  return {
    signature: signature as Signature,
    classes: generator.classes.map(({ declaration }) => declaration),
  };
}

interface Fields {
  readonly fields: readonly Field[];
  readonly bindings: Binding[];
}

function readSubject(
  generator: SchemaGenerator,
  subject: Subject,
): { parameters: Draft; bindings: Binding[]; computedDefaults: string[] } {
  const { fields, bindings } =
    "answer" in subject ? readAnswer(generator, subject) : readParameters(generator, subject);
  const parameters: Draft = {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, field.schema])),
    required: fields.filter((field) => field.required).map((field) => field.name),
    additionalProperties: false,
    ...(Object.keys(generator.definitions).length > 0 && { $defs: generator.definitions }),
  };
  const computedDefaults = fields.filter((field) => field.isComputed).map((field) => field.name);
  return { parameters, bindings, computedDefaults };
}

function readAnswer(
  generator: SchemaGenerator,
  { declaration, answer, written }: AnswerType,
): Fields {
  const schema = generator.within({ name: "", at: declaration, written }, () =>
    generator.describe(answer, written),
  );
  return { fields: [{ name: "output", schema, required: true }], bindings: [] };
}

function readParameters(
  generator: SchemaGenerator,
  { declaration, docs, instantiated }: Callable,
): Fields {
  const { checker } = generator;
  const bindings: Binding[] = [];
  const fields = new Map<string, Field>();

  const declared = declaration.parameters.filter(({ name }) => plainName(name) !== "this");
  for (const [position, parameter] of declared.entries()) {
    const name = plainName(parameter.name);
    if (isInjected(checker, parameter)) {
      bindings.push({ kind: "injected", name: name ?? parameter.name.getText() });
      continue;
    }
    const fixed = instantiated?.parameters[position];
    const type = fixed ? checker.getTypeOfSymbol(fixed) : checker.getTypeAtLocation(parameter);
    if (bindings.every(({ kind }) => kind === "injected") && hasMarker(checker, type, "context")) {
      bindings.push({ kind: "context" });
      continue;
    }
    generator.within(
      { name: name ?? parameter.name.getText(), at: parameter, written: parameter.type },
      () => {
        const { found, dto } =
          name === undefined
            ? readPattern(generator, parameter, type, docs)
            : { found: readNamed(generator, name, parameter, type, docs) };
        for (const field of found) {
          if (fields.has(field.name))
            generator.refuse(`"${field.name}" names two parameters. Rename one.`);
          fields.set(field.name, field);
        }
        bindings.push(
          name === undefined
            ? { kind: "destructured", fields: found.map((field) => field.name), dto }
            : { kind: parameter.dotDotDotToken ? "rest" : "named", name },
        );
        return {};
      },
    );
  }

  return { fields: [...fields.values()], bindings };
}

function readNamed(
  generator: SchemaGenerator,
  name: string,
  parameter: ts.ParameterDeclaration,
  type: ts.Type,
  docs: Docs,
): Field[] {
  const { initializer, questionToken, dotDotDotToken } = parameter;
  const isOptional = Boolean(initializer ?? questionToken) || allowsAbsence(type);
  if (isHidden(docsOf(parameter)) || isHidden(docs.parameters.get(name))) {
    if (!isOptional && !dotDotDotToken) generator.refuse(HIDDEN_BUT_REQUIRED);
    return [];
  }
  const schema = describeParameter(generator, parameter, type);
  // A pasted Python docstring has max_results where the method has maxResults.
  const snakeCase = name.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase();
  generator.document(schema, docs.parameters.get(name) ?? docs.parameters.get(snakeCase));
  generator.document(schema, docsOf(parameter));
  for (const [path, fieldDocs] of docs.parameters) {
    if (path.startsWith(`${name}.`) || path.startsWith(`${name}[].`))
      documentPath(generator, schema, path, fieldDocs);
  }
  const isComputed = setDefault(generator, schema, initializer);
  const required = dotDotDotToken ? "minItems" in schema : !isOptional;
  return [{ name, schema, required, isComputed }];
}

/** The fields of a destructured object become the tool's own parameters. */
function readPattern(
  generator: SchemaGenerator,
  parameter: ts.ParameterDeclaration,
  type: ts.Type,
  docs: Docs,
): { found: Field[]; dto?: number | undefined } {
  const described = describeParameter(generator, parameter, type);
  const schema = described.$ref
    ? structuredClone(generator.definitions[described.$ref.split("/").at(-1)!]!)
    : described;
  if (
    !ts.isObjectBindingPattern(parameter.name) ||
    !schema.properties ||
    schema.additionalProperties !== false ||
    schema.patternProperties
  ) {
    if (generator.problems.length === 0) {
      generator.refuse(
        "only an object with fixed keys can be destructured here. Give the parameter a name.",
      );
    }
    return { found: [] };
  }

  for (const [path, fieldDocs] of docs.parameters) {
    // Both `@param options.limit` and `@param limit` describe the field `limit`.
    documentPath(
      generator,
      schema,
      Object.hasOwn(schema.properties, path.split(".")[0]!) ? `.${path}` : path,
      fieldDocs,
    );
  }
  const { elements } = parameter.name;
  const found = Object.entries(schema.properties).map(([name, field]) => {
    const element = elements.find(
      (each) => !each.dotDotDotToken && plainName(each.propertyName ?? each.name) === name,
    );
    return {
      name,
      isComputed: setDefault(generator, field, element?.initializer),
      schema: field,
      required: !element?.initializer && (schema.required?.includes(name) ?? false),
    };
  });
  return { found, dto: schema.conversion as number | undefined };
}

function describeParameter(
  generator: SchemaGenerator,
  parameter: ts.ParameterDeclaration,
  type: ts.Type,
): Draft {
  const { checker } = generator;
  const inferred = checker.isArrayType(type)
    ? checker.getTypeArguments(type as ts.TypeReference)[0]!
    : type;
  const isUntyped =
    !parameter.type &&
    !ts.getJSDocType(parameter) &&
    (inferred.flags &
      (ts.TypeFlags.Any | ts.TypeFlags.Never | ts.TypeFlags.Undefined | ts.TypeFlags.Null) ||
      (!parameter.initializer && !ts.isIdentifier(parameter.name)));
  if (!isUntyped) return generator.describe(type, parameter.type);
  return generator.refuse(
    "it has no type. Annotate it; `unknown` takes any JSON value.",
    parameter.initializer && "more sources",
  );
}

/** Applies `@param a.b.c` to the schema of `a`. */
function documentPath(
  generator: SchemaGenerator,
  schema: Draft,
  path: string,
  docs: ValueDocs,
): void {
  const keys = path.replaceAll("[]", "").split(".").slice(1);
  const holders = (each: Draft): Draft[] =>
    (each.anyOf ?? (each.items ? [each.items] : undefined))?.flatMap(holders) ?? [each];
  const targets = keys.reduce(
    (found, key) =>
      found
        .flatMap(holders)
        .flatMap(({ properties = {} }) =>
          Object.hasOwn(properties, key) ? [properties[key]!] : [],
        ),
    keys.length > 0 ? [schema] : [],
  );
  for (const target of targets) generator.document(target, docs);
}

/** Shows a constant default. Returns whether there is one that only the method can fill in. */
function setDefault(
  generator: SchemaGenerator,
  schema: Draft,
  initializer: ts.Expression | undefined,
): boolean {
  if (!initializer || lastName(initializer) === "undefined") return false;
  const value = constantOf(generator.checker, initializer);
  if (value !== undefined) schema.default = value;
  return value === undefined || value instanceof Object;
}
