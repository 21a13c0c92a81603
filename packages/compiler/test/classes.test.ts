import { describe, expect, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { MODEL, useChatServer } from "../../../test/support/chat-server";
import { execute, sleep, toolNamed } from "../../../test/support/tools";

const server = useChatServer();
const keysOf = (source: object, name: string) =>
  Object.keys(toolNamed(source, name).parameters.properties!);

describe("inheritance", () => {
  class Base {
    /**
     * Finds it.
     * @param id Which.
     */
    @tool find(id: number): string {
      return `base ${id}`;
    }
    @tool static create(name: string) {
      return `${this.name} ${name}`;
    }
  }
  class Silent extends Base {
    override find(id: number) {
      return `silent ${id}`;
    }
  }
  class Wider extends Base {
    @tool override find(id: number, deep = false) {
      return `wider ${id} ${deep}`;
    }
  }

  test("an override without @tool runs under the inherited schema", async () => {
    expect((await execute(new Silent(), "find", { id: 1 })).output).toBe("silent 1");
  });

  test("an override with @tool has its own schema, and inherits the comment", async () => {
    expect(toolNamed(new Wider(), "find")).toMatchObject({
      description: "Finds it.",
      parameters: { properties: { id: { description: "Which." }, deep: {} } },
    });
    expect((await execute(new Wider(), "find", { id: 1, deep: true })).output).toBe("wider 1 true");
    expect(keysOf(new Base(), "find")).toEqual(["id"]);
  });

  test("static tools belong to the class and its subclasses, not to instances", async () => {
    expect((await execute(Silent, "create", { name: "a" })).output).toBe("Silent a");
    expect(new llm.Toolkit([new Base()]).tools).toHaveLength(1);
  });

  abstract class Store<Item> {
    @tool add(item: Item) {
      return item;
    }
    @tool count() {
      return 0;
    }
  }
  class Many<Item> extends Store<Item[]> {}
  class Days extends Many<Date> {}
  class Names extends Store<{ name: string }> {}
  class ShortNames extends Names {}

  test("a generic class's tool takes the types that its subclass gives", async () => {
    expect((await execute(new Days(), "add", { item: ["1970-01-01T00:00:00Z"] })).output).toEqual([
      new Date(0),
    ]);
    expect(toolNamed(new ShortNames(), "add").parameters.properties!.item).toMatchObject({
      required: ["name"],
    });
    expect(() => toolNamed(new Many<string>(), "add")).toThrow(
      /classes\.test\.ts:\d+:\d+ - error: .*Item depends on a type parameter/,
    );
  });
});

test("two classes of one name, in one file, each have their own schema", () => {
  function first() {
    class Service {
      @tool run(alpha: string) {}
    }
    return new Service();
  }
  function second() {
    class Service {
      @tool run(beta: number) {}
    }
    return new Service();
  }
  expect([keysOf(second(), "run"), keysOf(first(), "run")]).toEqual([["beta"], ["alpha"]]);
});

test("they do even if only their types differ", () => {
  const services = [
    class {
      static create() {
        class Service {
          @tool run(value: string) {}
        }
        return new Service();
      }
    },
    class {
      static create() {
        class Service {
          constructor(readonly unused = 1) {}
          @tool run(value: boolean) {}
        }
        return new Service();
      }
    },
  ];
  expect(
    services.map((each) => toolNamed(each.create(), "run").parameters.properties!.value),
  ).toEqual([{ type: "string" }, { type: "boolean" }]);
});

test("a tool decorator works under any name", () => {
  const quick = tool({ timeoutMs: 5 });
  const Strict = () => tool({ strict: true });
  class Service {
    @quick a(x: string) {}
    @Strict() b(y: string) {}
    @llm.tool c(z: string) {}
  }
  expect(["a", "b", "c"].flatMap((name) => keysOf(new Service(), name))).toEqual(["x", "y", "z"]);
});

describe("other decorators", () => {
  const log: string[] = [];
  const timed = (_target: object, key: string, descriptor: PropertyDescriptor) => {
    const original = descriptor.value;
    descriptor.value = async function (this: unknown, ...args: unknown[]) {
      await sleep(1);
      const result = await original.apply(this, args);
      log.push(`${key} ${result instanceof llm.Response ? result.text() : result}`);
      return result;
    };
  };
  const replaced = <Class extends new (...args: any[]) => object>(Original: Class) =>
    class extends Original {};

  @replaced
  class Service {
    @timed @tool above(n: number) {
      return n;
    }
    @tool @timed below(n: number) {
      return n;
    }
    @timed @call(MODEL) callAbove() {
      return llm.ask("a");
    }
    @call(MODEL, { tools: (self) => [self.below] }) @timed callBelow() {
      return llm.ask("b");
    }
    @call(MODEL) @timed async borrows() {
      return llm.ask((await this.undecorated()).text());
    }
    undecorated() {
      return llm.ask("d");
    }
  }

  test("run, above or below ours", async () => {
    const service = new Service();
    await execute(service, "above", { n: 1 });
    await execute(service, "below", { n: 2 });
    await service.callAbove();
    await service.callBelow();
    expect(log).toEqual(["above 1", "below 2", "callAbove Done.", "callBelow [object Object]"]);
    expect(server.requests.map(({ body }) => body.tools?.length)).toEqual([undefined, 1]);
  });

  test("do not let another method's ask borrow the model", async () => {
    await expect(new Service().borrows()).rejects.toThrow(/no @call or @prompt method returned it/);
    expect(server.requests).toEqual([]);
  });
});

describe("a container's proxy", () => {
  class Counter {
    #count = 0;
    @tool next() {
      return ++this.#count;
    }
    @call(MODEL, { tools: (self) => [self] }) ask() {
      return llm.ask("a");
    }
  }

  test("is called through, so its interceptors run", async () => {
    const intercepted: PropertyKey[] = [];
    const proxy = new Proxy(new Counter(), {
      get(target, key) {
        const value = Reflect.get(target, key);
        return typeof value !== "function"
          ? value
          : (...args: unknown[]) => (intercepted.push(key), value.apply(target, args));
      },
    });
    expect((await execute(proxy, "next")).output).toBe(1);
    expect(intercepted).toEqual(["next"]);
  });

  test("may stand in for an instance that is made later", async () => {
    let instance: Counter | undefined;
    const lazy = new Proxy(
      {},
      {
        getPrototypeOf: () => Counter.prototype,
        get: (_target, key) => Reflect.get((instance ??= new Counter()), key)?.bind(instance),
      },
    );
    expect((await execute(lazy, "next")).output).toBe(1);
  });
});
