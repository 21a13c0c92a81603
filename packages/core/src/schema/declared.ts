import type { ResultList, ResultNode, ResultObject, ResultRef, ResultShape } from "./signature";

/** How many levels below a value are looked at to tell the branches of a union apart. */
const FIT_DEPTH = 3;
const FREE_KEYS_TRIED = 8;
// How well a value fits a union's branch is one of these two or, up to 1, the share of the branch's fields that it has.
const RULED_OUT = -1;
const MISFIT = 0;

/** The parts of one return type, each made once. */
class Graph {
  readonly #declared = new Map<string, Declared>();
  readonly #fields = new Map<string, DeclaredFields>();

  constructor(readonly nodes: readonly ResultNode[]) {}

  declared(refs: readonly ResultRef[]): Declared {
    const key = refs.join();
    let found = this.#declared.get(key);
    if (!found) this.#declared.set(key, (found = new Declared(this, refs)));
    return found;
  }

  fields(ids: readonly number[], commonOnly = false): DeclaredFields {
    const key = `${commonOnly} ${ids.join()}`;
    let found = this.#fields.get(key);
    if (!found) {
      const branches = ids.map((id) => this.nodes[id] as ResultObject);
      this.#fields.set(key, (found = new DeclaredFields(this, branches, commonOnly)));
    }
    return found;
  }
}

/** What is declared for a list's first items, and for the rest. */
interface DeclaredItems {
  readonly prefix: readonly Declared[];
  readonly rest: Declared;
}

const roots = new WeakMap<ResultShape, Declared>();

/** What a return type declares for one place in a result: one type, or the branches of a union. */
export class Declared {
  static readonly ANY = new Declared(new Graph([]), ["unknown"]);

  static by(shape: ResultShape | undefined): Declared {
    if (!shape) return Declared.ANY;
    let root = roots.get(shape);
    if (!root) roots.set(shape, (root = new Graph(shape.nodes).declared([shape.root])));
    return root;
  }

  readonly isAny: boolean;
  /** Whether it is `void` or `undefined`, so that whatever stands there is left out. */
  readonly isNothing: boolean;
  /** Why its fields are not known, if that is so. */
  readonly unread: string | undefined;
  readonly #graph: Graph;
  readonly #scalars = new Set<string>();
  readonly #literals = new Set<unknown>();
  readonly #lists: ResultList[] = [];
  readonly #objects: number[] = [];
  #onlyItems: DeclaredItems | undefined;
  #onlyFields: DeclaredFields | undefined;

  constructor(graph: Graph, refs: readonly ResultRef[]) {
    this.#graph = graph;
    const all = new Set(refs);
    for (const ref of all) {
      const node = typeof ref === "number" ? graph.nodes[ref]! : undefined;
      if (!node) this.#scalars.add(ref as string);
      else if ("anyOf" in node) node.anyOf.forEach((branch) => all.add(branch));
      else if ("literals" in node) node.literals.forEach((each) => this.#literals.add(each));
      else if ("items" in node) this.#lists.push(node);
      else if ("fields" in node) this.#objects.push(ref as number);
      else this.unread = node.unread;
    }
    this.isAny = all.has("unknown");
    this.isNothing = all.size === 1 && all.has("nothing");
  }

  get hasObjects(): boolean {
    return this.#objects.length + this.#lists.length > 0;
  }

  /** The fields of the branches that `value` fits best. Undefined if no branch is an object. */
  fieldsFor(value: object): DeclaredFields | undefined {
    const ids = this.#objects;
    if (ids.length === 0) return undefined;
    if (ids.length === 1) return (this.#onlyFields ??= this.#graph.fields(ids));
    const fits = ids.map((id) => this.#fitOfObject(value, id, FIT_DEPTH));
    return this.#graph.fields(bestOf(ids, fits), Math.max(...fits) === RULED_OUT);
  }

  itemsFor(list: readonly unknown[]): DeclaredItems {
    const dependsOnValue = this.#lists.length + this.#objects.length > 1;
    return dependsOnValue ? this.#findItems(list) : (this.#onlyItems ??= this.#findItems(list));
  }

  #findItems(list: readonly unknown[]): DeclaredItems {
    const all = this.#lists;
    if (this.isAny || all.length === 0)
      return { prefix: [], rest: (!this.isAny && this.fieldsFor(list)?.of("0")) || this };
    const lists =
      all.length > 1 && all.some(({ prefix }) => prefix)
        ? bestOf(
            all,
            all.map((each) => this.#fitOfList(list, each, FIT_DEPTH)),
          )
        : all;
    const at = (index: number): Declared =>
      this.#graph.declared(lists.map(({ prefix, items }) => prefix?.[index] ?? items));
    const length = Math.max(...lists.map(({ prefix }) => prefix?.length ?? 0));
    return { prefix: Array.from({ length }, (_, index) => at(index)), rest: at(length) };
  }

  #fit(value: unknown, depth: number): number {
    if (this.isAny || this.unread !== undefined || this.#literals.has(value)) return 1;
    const isTag = this.#literals.size > 0 && !this.hasObjects;
    if (typeof value !== "object" || value === null) {
      const kind = value === null ? "null" : typeof value === "bigint" ? "string" : typeof value;
      return this.#scalars.has(kind) ? 1 : isTag ? RULED_OUT : MISFIT;
    }
    if (!this.hasObjects) return "toJSON" in value && this.#scalars.has("string") ? 1 : MISFIT;
    if (depth === 0 || value instanceof Set) return 1;
    const fits = Array.isArray(value)
      ? this.#lists.map((list) => this.#fitOfList(value, list, depth - 1))
      : this.#objects.map((id) => this.#fitOfObject(value, id, depth - 1));
    return fits.length > 0 ? Math.max(...fits) : MISFIT;
  }

  #fitOfList(list: readonly unknown[], { prefix = [], items }: ResultList, depth: number): number {
    const fits = list
      .slice(0, prefix.length + 1)
      .map((item, index) => this.#graph.declared([prefix[index] ?? items]).#fit(item, depth));
    return shareOf(fits);
  }

  #fitOfObject(value: object, id: number, depth: number): number {
    const fields = this.#graph.fields([id]);
    const { members, required, entries } = fields;
    if (value instanceof Map) return entries ? 1 : MISFIT;
    if ((this.#graph.nodes[id] as ResultObject).keys !== undefined) return MISFIT;
    const fits: number[] = [];
    // An index signature would fit any object, so some of the values are tried against it too.
    for (const key of entries ? Object.keys(value).slice(0, FREE_KEYS_TRIED) : [])
      if (!members.has(key))
        fits.push((fields.of(key) ?? Declared.ANY).#fit(Reflect.get(value, key), depth));
    for (const [key, member] of members) {
      // A getter may start work, as an ORM's lazy relation does, so only a tag's is read.
      const isUnread = member.#literals.size === 0 && !Object.hasOwn(value, key) && key in value;
      const found: unknown = isUnread ? undefined : Reflect.get(value, key);
      if (isUnread) fits.push(1);
      else if (found !== undefined || required.has(key)) fits.push(member.#fit(found, depth));
    }
    return shareOf(fits);
  }
}

function shareOf(fits: readonly number[]): number {
  if (fits.includes(RULED_OUT)) return RULED_OUT;
  return fits.length === 0 ? 1 : fits.reduce((sum, fit) => sum + fit) / fits.length;
}

function bestOf<Branch>(branches: readonly Branch[], fits: readonly number[]): Branch[] {
  const best = Math.max(...fits);
  return branches.filter((_, index) => fits[index] === best);
}

/** The fields that an object's type declares, or the branches of a union that it may be of. */
export class DeclaredFields {
  readonly members = new Map<string, Declared>();
  readonly required = new Set<string>();
  /** What none of them may show. */
  readonly hidden: ReadonlySet<string>;
  /** Those that are read through a getter too, if an object has no such property of its own. */
  readonly readable: readonly string[];
  readonly masked: ReadonlySet<string>;
  /** For a map's keys and values. */
  readonly entries: readonly [Declared, Declared] | undefined;
  /** For what `toJSON` returns. */
  readonly json: Declared | undefined;
  readonly #rest: Declared | undefined;
  readonly #restPatterns: readonly RegExp[];

  /** @param commonOnly Whether a field has to be declared by every branch. */
  constructor(graph: Graph, branches: readonly ResultObject[], commonOnly: boolean) {
    const join = (refs: readonly (ResultRef | undefined)[]): Declared | undefined => {
      const given = refs.filter((ref) => ref !== undefined);
      return given.length < (commonOnly ? refs.length : 1) ? undefined : graph.declared(given);
    };
    this.hidden = new Set(branches.flatMap(({ hidden = [] }) => hidden));
    for (const key of branches.flatMap(({ fields }) => Object.keys(fields))) {
      const member = join(
        branches.map(({ fields, rest, restPattern }) =>
          Object.hasOwn(fields, key) ? fields[key] : restPattern ? undefined : rest,
        ),
      );
      if (!member || this.hidden.has(key)) continue;
      this.members.set(key, member);
      if (!branches.some(({ optional }) => optional?.includes(key))) this.required.add(key);
    }
    const lazy = new Set(branches.flatMap((branch) => branch.lazy ?? []));
    this.readable = [...this.members.keys()].filter((key) => !lazy.has(key) && !(key in {}));
    this.masked = new Set(branches.flatMap(({ masked = [] }) => masked));
    this.#rest = join(branches.map(({ rest }) => rest));
    this.#restPatterns = branches
      .filter(({ rest }) => rest !== undefined)
      .map(({ restPattern = "" }) => RegExp(restPattern, "u"));
    this.entries = this.#rest && [
      graph.declared(branches.map(({ keys }) => keys ?? "string")),
      this.#rest,
    ];
    this.json = join(branches.map(({ json }) => json));
  }

  /** Undefined for a key that is not declared. */
  of(key: string): Declared | undefined {
    const member = this.members.get(key);
    if (member || !this.#rest || this.hidden.has(key)) return member;
    return this.#restPatterns.some((pattern) => pattern.test(key)) ? this.#rest : undefined;
  }
}
