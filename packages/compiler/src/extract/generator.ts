import type { DtoClass } from "toolscope";
import { getDefaultArgs, JsonSchemaGenerator } from "typescript-json-schema";
import { docsOf, type ValueDocs } from "../docs/comment";
import { applyTag } from "../docs/tags";
import type { Problem } from "../problem";
import { hasMarker, isUnresolved, positionOf } from "../syntax";
import { ts } from "../typescript";
import { describeBuiltIn, describeTuple, withLengthOf } from "./built-ins";
import { literalOf } from "./constants";
import type { Draft } from "./draft";
import type { Subject } from "./found";
import { describeObject } from "./objects";
import { INTEGER_PATTERN, templatePattern } from "./templates";
import {
  ABSENT,
  expand,
  findUnresolved,
  inWrittenOrder,
  type Written,
  writtenPart,
} from "./type-syntax";

/** The private methods of typescript-json-schema that are used here. Its version is pinned for them. */
interface GeneratorInternals {
  getDefinitionForRootType(type: ts.Type, referenced: undefined, into: Draft): Draft;
  getUnionDefinition(union: { types: readonly ts.Type[] }, keyword: "anyOf", into: Draft): Draft;
}

const BaseGenerator = JsonSchemaGenerator as unknown as new (
  ...args: ConstructorParameters<typeof JsonSchemaGenerator>
) => GeneratorInternals;

const { TypeFlags } = ts;
const SCALAR =
  TypeFlags.String |
  TypeFlags.Number |
  TypeFlags.Null |
  TypeFlags.StringLiteral |
  TypeFlags.NumberLiteral |
  TypeFlags.BooleanLiteral;
const PRIMITIVE =
  TypeFlags.StringLike | TypeFlags.NumberLike | TypeFlags.BigIntLike | TypeFlags.BooleanLike;

const MAX_DEPTH = 100;
const MAX_NODES = 20_000;

export interface Replacement {
  readonly of: ts.Type;
  readonly with: ts.Type;
}

/** A parameter or property whose type is being described. */
export interface Place {
  readonly name: string;
  /** Where its problems are reported. Without it, they go to the enclosing place. */
  readonly at: ts.Node | undefined;
  readonly written: ts.TypeNode | undefined;
}

/**
 * typescript-json-schema, corrected. The base class writes scalars, arrays and unions; it calls
 * back into `getTypeDefinition` for their members, which is where every type that it would get
 * wrong is taken over. One instance describes one tool or format.
 */
export class SchemaGenerator extends BaseGenerator {
  readonly problems: Problem[] = [];
  /** Recursive types. Everything else is written in place. */
  readonly definitions: Record<string, Draft> = Object.create(null) as Record<string, Draft>;
  readonly classes: { declaration: ts.ClassLikeDeclaration; dto: DtoClass }[] = [];
  readonly #places: Place[] = [];
  readonly #open = new Set<ts.Type>();
  readonly #definitionNames = new Map<ts.Type, string>();
  /** The written form of the type that the base class is working on. */
  #written: Written = { node: undefined, documented: [], typeArguments: new Map() };
  #replacement: Replacement | undefined;
  #nodeCount = 0;

  constructor(
    readonly checker: ts.TypeChecker,
    private readonly subject: Subject,
    /** Whether to leave out the rules that hold only after a `@Transform`. */
    readonly beforeTransforms: boolean,
  ) {
    super([], {}, {}, {}, checker, getDefaultArgs());
  }

  /** Runs `describe` with `place` as the subject of any problem. */
  within(place: Place, describe: () => Draft): Draft {
    this.#places.push(place);
    const missing = place.written && findUnresolved(this.checker, place.written);
    const schema = missing ? this.#unresolved(missing.getText()) : describe();
    this.#places.pop();
    return schema;
  }

  /** Reports a problem with the current place, and gives a schema to go on with. */
  refuse(message: string, cure?: Problem["cure"]): Draft {
    const path = this.#places
      .slice(0, 8)
      .map(({ name }) => name)
      .filter(Boolean)
      .join(".");
    // A property that a dependency declares is reported where the project uses it.
    const at = this.#places.findLast(
      (place) => place.at && !place.at.getSourceFile().isDeclarationFile,
    )!.at!;
    const { name } = this.subject;
    const where =
      "answer" in this.subject
        ? `Format ${name}${path && `, field "${path}"`}`
        : `Tool "${name}", parameter "${path}"`;
    const problem = { ...positionOf(at), message: `${where}: ${message}`, cure };
    if (!this.problems.some((known) => known.message === problem.message))
      this.problems.push(problem);
    return {};
  }

  document(schema: Draft, docs: ValueDocs | undefined): void {
    if (docs?.text) schema.description = docs.text;
    if (this.problems.length > 0) return;
    for (const tag of docs?.tags ?? []) {
      const fault = applyTag(schema, tag);
      if (fault) this.refuse(fault);
    }
  }

  /** Called by the base class, for an array's element and for a union's members. */
  getTypeDefinition(type: ts.Type): Draft {
    return this.describe(type, writtenPart(this.checker, this.#written.node, type));
  }

  describe(type: ts.Type, written: ts.TypeNode | undefined): Draft {
    if (this.#open.size > MAX_DEPTH || ++this.#nodeCount > MAX_NODES) {
      if (this.problems.length === 0)
        this.refuse("its type is too large, or expands without end. Use a smaller type.");
      this.#nodeCount = MAX_NODES;
      return {};
    }
    const replacement = this.#replacement;
    if (type === replacement?.of)
      return this.replacing(undefined, () => this.describe(replacement.with, undefined));

    const outer = this.#written;
    const { node, documented } = (this.#written = expand(
      this.checker,
      type,
      written,
      outer.typeArguments,
    ));
    const schema = this.#describeOrRefer(type, node);
    this.#written = outer;
    if (schema.$ref) return schema;
    for (const declaration of documented.toReversed()) this.document(schema, docsOf(declaration));
    return schema;
  }

  /** Runs `describe` with one type standing for another, as `@Type` asks. */
  replacing(replacement: Replacement | undefined, describe: () => Draft): Draft {
    const outer = this.#replacement;
    this.#replacement = replacement;
    const schema = describe();
    this.#replacement = outer;
    return schema;
  }

  #describeOrRefer(type: ts.Type, node: ts.TypeNode | undefined): Draft {
    const canRecur =
      type.flags & (TypeFlags.Object | TypeFlags.Intersection) ||
      (type.isUnion() && type.aliasSymbol);
    if (!canRecur) return this.#describeAnew(type, node);

    if (!this.#open.has(type) && !this.#definitionNames.has(type)) {
      this.#open.add(type);
      const schema = this.#describeAnew(type, node);
      this.#open.delete(type);
      if (!this.#definitionNames.has(type)) return schema;
      this.definitions[this.#definitionName(type)] = schema;
    }
    return { $ref: `#/$defs/${this.#definitionName(type)}` };
  }

  #definitionName(type: ts.Type): string {
    let name = this.#definitionNames.get(type);
    if (name === undefined) {
      const base = (type.aliasSymbol ?? type.symbol)?.name.replace(/^__.*|\W/g, "") || "Type";
      name = base;
      for (let count = 2; name in this.definitions; count++) name = `${base}${count}`;
      this.#definitionNames.set(type, name);
      this.definitions[name] = {};
    }
    return name;
  }

  #describeAnew(type: ts.Type, node: ts.TypeNode | undefined): Draft {
    const { checker } = this;
    if (isUnresolved(type)) return this.#unresolved(node?.getText() ?? "its type");
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (type.flags & SCALAR) return this.getDefinitionForRootType(type, undefined, {});
    if (type.isUnion()) return this.#describeUnion(type, node);
    if (type.flags & TypeFlags.BigIntLike) return describeBigInt(type);
    if (type.flags & TypeFlags.NonPrimitive) return { type: "object" };
    if (type.flags & (TypeFlags.TemplateLiteral | TypeFlags.StringMapping)) {
      const pattern = templatePattern(type);
      return pattern
        ? { type: "string", pattern }
        : this.#inexpressible(type, "Use string with a @pattern tag.");
    }
    if (type.flags & TypeFlags.Instantiable) return this.#describeGeneric(type);
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection)))
      return this.#inexpressible(type);

    if (checker.isTupleType(type)) return describeTuple(this, type as ts.TupleTypeReference, node);
    const element =
      !type.isIntersection() && checker.isArrayLikeType(type)
        ? type.getNumberIndexType()
        : undefined;
    if (element && element.flags & ABSENT) return { type: "array", maxItems: 0 };
    if (element && checker.isArrayType(type))
      return this.getDefinitionForRootType(type, undefined, {});
    // An interface that extends Array, which the base class takes for an object with number keys.
    if (element) return { type: "array", items: this.describe(element, undefined) };
    if (hasMarker(checker, type, "context"))
      return this.refuse("an llm.Context must be the first parameter. Move it there.");
    if (type.getCallSignatures().length + type.getConstructSignatures().length > 0)
      return this.#inexpressible(type);
    if (type.isIntersection()) {
      // A brand exists only in the type system.
      const branded = type.types.find(
        (part) =>
          part.flags & PRIMITIVE || checker.isArrayLikeType(part) || part.symbol?.name === "Date",
      );
      if (branded) return withLengthOf(checker, type, this.describe(branded, undefined));
    }
    return describeBuiltIn(this, type, node) ?? describeObject(this, type, node);
  }

  #describeUnion(union: ts.UnionType, node: ts.TypeNode | undefined): Draft {
    const present = union.types.filter((member) => !(member.flags & ABSENT));
    if (present.length === 1)
      return this.describe(
        present[0]!,
        node && ts.isUnionTypeNode(node) ? writtenPart(this.checker, node, present[0]!) : node,
      );
    const written = [node, ...this.#places.map((place) => place.written).reverse()].filter(
      (each) => each !== undefined,
    );
    const types = inWrittenOrder(this.checker, present, written);
    const schema = this.getUnionDefinition({ types }, "anyOf", {});

    // The base class sorts literals, and cannot tell 1 from "1" when it does.
    const literals = types
      .map((member) => literalOf(this.checker, member))
      .filter((value) => value !== undefined);
    const holder = [schema, ...(schema.anyOf ?? [])].find(
      (branch) => branch.enum && !branch.description,
    );
    if (holder) holder.enum = [...new Set(literals)];
    const numbered = types.filter(
      (member) => member.isNumberLiteral() && member.flags & TypeFlags.EnumLiteral,
    );
    if (holder && numbered.length > 0) {
      holder.legend = numbered
        .map((member) => `${literalOf(this.checker, member)} = ${member.symbol.name}`)
        .join(", ");
    }
    return schema;
  }

  #describeGeneric(type: ts.Type): Draft {
    const declaration = type.isTypeParameter()
      ? (type as ts.Type).symbol.declarations?.[0]
      : undefined;
    if ("answer" in this.subject) {
      return this.refuse(
        `${this.checker.typeToString(type)} depends on a type parameter, so its shape is not known here. Write llm.format<…>() where the type is concrete, and pass on the llm.Format.`,
      );
    }
    if (declaration?.parent !== this.subject.declaration) {
      return this.refuse(
        `${this.checker.typeToString(type)} depends on a type parameter, so its shape is not known here. Use a ` +
          "concrete type or an explicit schema; for a generic class, offer a subclass that gives the type arguments (in another package, it has to override the method as a @tool).",
        "type arguments",
      );
    }
    const { constraint } = declaration as ts.TypeParameterDeclaration;
    return constraint
      ? this.within({ name: "", at: constraint, written: constraint }, () =>
          this.describe(this.checker.getTypeFromTypeNode(constraint), constraint),
        )
      : {};
  }

  #inexpressible(
    type: ts.Type,
    remedy = "Take plain data instead, such as a name or an id.",
  ): Draft {
    return this.refuse(`a model cannot send ${this.checker.typeToString(type)} as JSON. ${remedy}`);
  }

  #unresolved(name: string): Draft {
    return this.refuse(
      `${name} cannot be resolved. Check its import, and that its package is installed.`,
      "more sources",
    );
  }
}

/** Digits in a string, since a JSON number is rounded past 2^53. */
function describeBigInt(type: ts.Type): Draft {
  if (type.flags & TypeFlags.BigIntLiteral) {
    const { negative, base10Value } = (type as ts.BigIntLiteralType).value;
    return { type: "string", const: `${negative ? "-" : ""}${base10Value}`, conversion: "bigint" };
  }
  const safe = {
    type: "integer",
    minimum: Number.MIN_SAFE_INTEGER,
    maximum: Number.MAX_SAFE_INTEGER,
  };
  return {
    anyOf: [{ type: "string", pattern: `^${INTEGER_PATTERN}$` }, safe],
    conversion: "bigint",
  };
}
