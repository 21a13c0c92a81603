import type { ResultNode, ResultObject, ResultRef, ResultShape } from "toolscope";
import { isBuiltIn } from "../extract/built-ins";
import { literalOf } from "../extract/constants";
import type { Callable } from "../extract/found";
import { allowsAbsence } from "../extract/properties";
import { answerInDecorators } from "../extract/sub-agents";
import { templatePattern } from "../extract/templates";
import { branchesOf, hasMarker, isInGeneric, isUnresolved } from "../syntax";
import { ts } from "../typescript";
import { contentOf, deliveredBy } from "./containers";
import { type Field, membersOf } from "./members";
import { toJsonMethodOf } from "./to-json-method";
import { UnresolvedFinder } from "./unresolved";

const { TypeFlags } = ts;
const TEXT = TypeFlags.StringLike | TypeFlags.BigIntLike;
const NOTHING = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.ESSymbolLike;
const SCALAR =
  TEXT | NOTHING | TypeFlags.NumberLike | TypeFlags.BooleanLike | TypeFlags.Null | TypeFlags.Never;

/** For the types and fields of one result together, which bounds the work and the stamp. */
const MAX_PARTS = 2_000;
const MAX_DEPTH = 24;
const MAX_LITERALS = 100;

const TOO_LARGE = "its return type is too large to read; declare a smaller one, as with Pick";
const MACHINERY = "its return type has a field of an ORM's base class; declare a plain type";
const GENERIC =
  "its return type depends on a type parameter; offer a subclass that gives the type arguments, or declare a concrete type";

export interface ResultReading {
  readonly shape: ResultShape;
  /** For the nodes that are objects, what the stamp has no need of. */
  readonly details: ReadonlyMap<number, { name: string; fields: readonly Field[] }>;
  /** Why parts of the type could not be read, type parameters aside. */
  readonly gaps: readonly string[];
  /** Whether reading more sources could change it. */
  readonly incomplete: boolean;
}

/** Where in a return type a part stands. */
interface Place {
  readonly depth: number;
  /** The name, if any, that the part's type was made from but that did not resolve. */
  readonly missing: string | undefined;
}

const finders = new WeakMap<ts.TypeChecker, UnresolvedFinder>();

/** Reads what a method's or function's return type declares. No type is an error here. */
export function readResult(checker: ts.TypeChecker, callable: Callable): ResultReading {
  if (!finders.has(checker)) finders.set(checker, new UnresolvedFinder(checker));
  return new ShapeReader(checker, finders.get(checker)!, callable).read();
}

class ShapeReader {
  readonly #nodes: ResultNode[] = [];
  readonly #details = new Map<number, { name: string; fields: readonly Field[] }>();
  readonly #ids = new Map<ts.Type | string, number>();
  /** Types are read level by level, so that the limit cuts off the farthest ones. */
  readonly #queue: (() => void)[] = [];
  readonly #gaps = new Set<string>();
  #parts = 0;
  #incomplete = false;

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly finder: UnresolvedFinder,
    private readonly callable: Callable,
  ) {}

  read(): ResultReading {
    const { checker } = this;
    const { declaration, instantiated, returns } = this.callable;
    const signature = instantiated ?? checker.getSignatureFromDeclaration(declaration)!;
    const types = deliveredBy(checker, returns ?? signature.getReturnType()).flatMap((type) =>
      // A sub-agent's result is the answer of its response.
      hasMarker(checker, type, "response") ? branchesOf(this.#answerOf(type)) : [type],
    );
    const root = this.#union(
      types,
      this.#placeOf(types, declaration, { depth: 0, missing: undefined }),
    );
    for (const readNext of this.#queue) readNext();
    return {
      shape: { root, nodes: this.#nodes },
      details: this.#details,
      gaps: [...this.#gaps],
      incomplete: this.#incomplete,
    };
  }

  #answerOf(response: ts.Type): ts.Type {
    const { declaration } = this.callable;
    const answer = this.checker.getTypeArguments(response as ts.TypeReference)[0]!;
    const isOpen = answer.flags & TypeFlags.Unknown && ts.isMethodDeclaration(declaration);
    return (isOpen && answerInDecorators(this.checker, declaration)) || answer;
  }

  #placeOf(types: readonly ts.Type[], declaration: ts.Node | undefined, outer: Place): Place {
    const missing = isScalar(types)
      ? undefined
      : ((declaration && this.finder.behind(declaration)) ?? outer.missing);
    this.#incomplete ||= missing !== undefined;
    return { depth: outer.depth, missing };
  }

  #ref(type: ts.Type, place: Place): ResultRef {
    return this.#union(branchesOf(type), place);
  }

  #union(types: readonly ts.Type[], place: Place): ResultRef {
    if (types.length === 0) return "never";
    const literals = new Set<string | number | boolean>();
    const refs = new Set<ResultRef>();
    for (const type of types) {
      const literal = types.length > MAX_LITERALS ? undefined : literalOf(this.checker, type);
      if (literal === undefined) refs.add(this.#single(type, place));
      else literals.add(literal);
    }
    if (literals.has(true) && literals.delete(false) && literals.delete(true)) refs.add("boolean");
    if (literals.size > 0) refs.add(this.#shared({ literals: [...literals] }));
    if (refs.size > 1) refs.delete("nothing");
    if (refs.has("unknown")) return "unknown";
    return refs.size === 1 ? [...refs][0]! : this.#shared({ anyOf: [...refs] });
  }

  #single(type: ts.Type, place: Place): ResultRef {
    const { flags } = type;
    if (
      isUnresolved(type) ||
      (flags & (TypeFlags.Any | TypeFlags.Unknown) && place.missing !== undefined)
    ) {
      this.#incomplete = true;
      const name = place.missing ?? "a name";
      return this.#unread(
        `its return type depends on ${name}, which cannot be resolved; check that import, or declare the return type`,
      );
    }
    if (flags & (TypeFlags.Any | TypeFlags.Unknown | TypeFlags.NonPrimitive)) return "unknown";
    if (flags & TEXT) return "string";
    if (flags & TypeFlags.NumberLike) return "number";
    if (flags & TypeFlags.BooleanLike) return "boolean";
    if (flags & TypeFlags.Null) return "null";
    if (flags & TypeFlags.Never) return "never";
    if (flags & NOTHING) return "nothing";
    if (isOpen(type)) return this.#generic(type, place);
    const parts: readonly ts.Type[] = type.isIntersection() ? type.types : [type];
    // A brand exists only in the type system.
    const branded = parts.find((part) => part.flags & SCALAR);
    if (branded) return this.#ref(branded, place);
    if (parts.some((part) => this.#isSentAsText(part))) return "string";
    if (isBuiltIn(type.symbol) && /^Object$|(Int|Uint|Float)\d+\w*Array$/.test(type.symbol.name))
      return "unknown";

    let id = this.#ids.get(type);
    if (id !== undefined) return id;
    if (this.#parts > MAX_PARTS || place.depth > MAX_DEPTH) return this.#unread(TOO_LARGE);
    this.#parts++;
    this.#ids.set(type, (id = this.#nodes.push({ unread: TOO_LARGE }) - 1));
    const index = id;
    this.#queue.push(() => {
      if (this.#parts > MAX_PARTS) this.#gaps.add(TOO_LARGE);
      else this.#nodes[index] = this.#node(type, index, { ...place, depth: place.depth + 1 });
    });
    return id;
  }

  /** Dates, errors, and Toolscope's responses and contexts. */
  #isSentAsText(type: ts.Type): boolean {
    const isClass = Boolean(type.getSymbol()?.declarations?.some(ts.isClassLike));
    if (isBuiltIn(type.symbol)) return /^(Date|URL|\w*Error)$/.test(type.symbol.name);
    return (
      isClass &&
      (hasMarker(this.checker, type, "context") || hasMarker(this.checker, type, "response"))
    );
  }

  /** The function's own type parameter stands for its constraint; its class's is a subclass's to fix. */
  #generic(type: ts.Type, place: Place): ResultRef {
    const { checker } = this;
    const { declaration } = this.callable;
    const declared =
      type.flags & TypeFlags.TypeParameter ? type.symbol.declarations?.[0] : undefined;
    const isOwn = declared
      ? declared.parent === declaration || !ts.isTypeParameterDeclaration(declared)
      : declaration.typeParameters && !isInGeneric(declaration.parent);
    if (!isOwn) return this.#unread(GENERIC);
    const constraint = checker.getBaseConstraintOfType(type);
    if (!constraint) return "unknown";
    return isOpen(constraint) ? this.#unread(GENERIC) : this.#ref(constraint, place);
  }

  #node(type: ts.Type, id: number, place: Place): ResultNode {
    const { checker } = this;
    if (checker.isTupleType(type)) {
      const { fixedLength, elementFlags } = (type as ts.TupleTypeReference).target;
      const all = checker.getTypeArguments(type as ts.TypeReference).slice(0, elementFlags.length);
      return {
        prefix: all.slice(0, fixedLength).map((each) => this.#ref(each, place)),
        items: this.#union(all.slice(fixedLength).flatMap(branchesOf), place),
      };
    }
    const element = checker.isArrayLikeType(type) ? type.getNumberIndexType() : undefined;
    const content = element ? { values: element } : contentOf(checker, type);
    if (!content) return this.#object(type, id, place);
    const values = this.#ref(content.values, place);
    return content.keys
      ? { fields: {}, rest: values, keys: this.#ref(content.keys, place) }
      : { items: values };
  }

  #object(type: ts.Type, id: number, place: Place): ResultNode {
    const { checker } = this;
    const { fields, hidden: own } = membersOf(checker, type);
    const toJson = toJsonMethodOf(checker, type);
    const hidden = [
      ...new Set([...own, ...toJson.hidden.filter((name) => !type.getProperty(name))]),
    ];
    const index = checker
      .getIndexInfosOfType(type)
      .find(({ keyType }) => !(keyType.flags & NOTHING));
    if (type.getProperties().length === 0 && !index)
      return { unread: "its return type has no fields; declare them, or use unknown" };
    const restPlace = index && this.#placeOf([index.type], index.declaration, place);
    // A mapped type makes free keys out of a type that is missing.
    if (restPlace?.missing !== undefined && index!.type.flags & TypeFlags.Any)
      return this.#nodes[this.#single(index!.type, restPlace) as number]!;
    this.#parts += fields.length + hidden.length;
    const isMachinery = (field: Field): boolean =>
      toJson.isMachinery(field) && !isScalar(branchesOf(field.type));
    this.#details.set(id, {
      name: (type.aliasSymbol ?? type.symbol)?.name ?? "",
      fields: fields.filter((field) => !isMachinery(field)),
    });

    const refs = fields.map((field) => {
      const { name, type: each, declaration } = field;
      if (isMachinery(field)) return [name, this.#shared({ unread: MACHINERY })] as const;
      const types = branchesOf(each);
      return [name, this.#union(types, this.#placeOf(types, declaration, place))] as const;
    });
    const namesOf = (test: (field: Field) => boolean): string[] =>
      fields.filter(test).map(({ name }) => name);
    const optional = namesOf((field) => field.optional || allowsAbsence(field.type));
    const lazy = namesOf(
      (field) =>
        field.sentAs === undefined ||
        isMachinery(field) ||
        branchesOf(field.type).some((each) => each.getProperty("then")),
    );
    const masked = namesOf((field) => field.masked);
    const isNarrow = index && !(index.keyType.flags & TypeFlags.String);
    const restPattern = isNarrow ? templatePattern(index.keyType) : undefined;
    return {
      fields: Object.fromEntries(refs),
      ...(optional.length > 0 && { optional }),
      ...(hidden.length > 0 && { hidden }),
      ...(lazy.length > 0 && { lazy }),
      ...(masked.length > 0 && { masked }),
      ...(index && { rest: this.#ref(index.type, restPlace!) }),
      ...(restPattern && { restPattern }),
      ...(toJson.signature && this.#throughToJson(toJson.signature, id, place)),
    };
  }

  /** Where `toJSON` returns anything at all, the type still holds for the fields that it has. */
  #throughToJson(
    signature: ts.Signature,
    id: number,
    place: Place,
  ): Pick<ResultObject, "json" | "rest"> {
    const returned = signature.getReturnType();
    const inner = this.#placeOf(branchesOf(returned), signature.declaration, place);
    const free = returned.getProperties().length === 0 ? returned.getStringIndexType() : undefined;
    const ref = this.#ref(
      free && free.flags & (TypeFlags.Any | TypeFlags.Unknown) ? free : returned,
      inner,
    );
    // It returns `{ ...this }`.
    if (ref === id) return {};
    return ref === "unknown" ? { rest: ref } : { json: ref };
  }

  #unread(reason: string): number {
    if (reason !== GENERIC) this.#gaps.add(reason);
    return this.#shared({ unread: reason });
  }

  /** Adds a node that has no type of its own, unless an equal one is there. */
  #shared(node: ResultNode): number {
    const key = JSON.stringify(node);
    let id = this.#ids.get(key);
    if (id === undefined) {
      this.#ids.set(key, (id = this.#nodes.push(node) - 1));
      this.#parts += "literals" in node ? Math.ceil(node.literals.length / 4) : 1;
    }
    return id;
  }
}

function isScalar(branches: readonly ts.Type[]): boolean {
  return branches.every(({ flags }) => flags & SCALAR);
}

/** Whether a type is a type parameter or is computed from one, as `Partial<T>` is. */
function isOpen(type: ts.Type): boolean {
  if (type.flags & TypeFlags.Instantiable) return !(type.flags & TEXT);
  if (type.isIntersection()) return type.types.some(isOpen);
  const isMapped = (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Mapped;
  return (
    Boolean(isMapped) &&
    type.aliasTypeArguments?.[0] !== undefined &&
    isOpen(type.aliasTypeArguments[0])
  );
}
