import type { ClassSource } from "../extract/class-sources";
import type { Described, FoundTool, Site } from "../extract/found";
import { ts } from "../typescript";
import type { SiteNode } from "./locator";

/** The name under which a stamp exports a class that its own module does not. */
export function hiddenExportName(className: string): string {
  return `toolscope$${className}`;
}

/** Writes the code of one file's stamps. */
export class StampWriter {
  readonly #imports = new Map<string, { alias: string; exported: string; specifier: string }>();

  /** @param specifierOf How this file imports the module that a source file becomes. */
  constructor(
    private readonly isModule: boolean,
    private readonly specifierOf: (sourceFile: string) => string,
  ) {}

  /** The code for a site, and the position at which it goes. */
  site(node: SiteNode, { tools, format, decorated }: Site): [position: number, code: string] {
    if (ts.isCallExpression(node)) {
      // The signature is always the third argument.
      const filler = ["void 0,void 0", ",void 0", ""][node.arguments.length] ?? "";
      return [
        node.arguments.at(-1)?.end ?? node.arguments.pos,
        `${filler},${this.#signature(tools[0]!.outcome as Described)}`,
      ];
    }
    // By this the runtime notices that it has been given another copy of class-transformer.
    if (decorated) return [node.members.pos, 'static "toolscope:decorated"(){}'];
    // A problem that did not stop the build matters only if this signature is asked for.
    const answer = ({ outcome }: FoundTool): string =>
      "signature" in outcome ? this.#signature(outcome) : quote(outcome.problems[0]!.message);
    // A method runs only when asked, so start-up pays nothing for what is not used.
    if (format)
      return [node.members.pos, `static "toolscope:format"(){return ${answer(tools[0]!)}}`];
    const cases = tools.map((tool) => `case ${quote(tool.member!)}:return ${answer(tool)};`);
    return [
      node.members.pos,
      `static "toolscope:signature"(toolscope$member){switch(toolscope$member){${cases.join("")}}}`,
    ];
  }

  /** What goes after the file's last statement, once every site is written. */
  footer(hiddenExports: readonly string[]): string {
    // The compiler has removed the imports that were used as types only.
    const imports = [...this.#imports].map(
      ([, { alias, exported, specifier }]) => `;import{${exported} as ${alias}}from${specifier}`,
    );
    const exports = hiddenExports.map((name) =>
      this.isModule
        ? `;export{${name} as ${hiddenExportName(name)}}`
        : `;exports.${hiddenExportName(name)}=${name}`,
    );
    const code = [...imports, ...exports].join("");
    return code && `${code};`;
  }

  #signature({ signature, classSources }: Described): string {
    // Through JSON.parse, because in an object literal the key "__proto__" would not be data.
    const data = `JSON.parse(${quote(JSON.stringify(signature))})`;
    if (classSources.length === 0) return data;
    return `Object.assign(${data},{loadClasses:()=>[${classSources.map((source) => this.#reference(source)).join()}]})`;
  }

  #reference(source: ClassSource): string {
    if (source.kind === "local") return source.name;
    const specifier = quote(
      source.kind === "package" ? source.specifier : this.specifierOf(source.file),
    );
    const exported = source.exportName ?? hiddenExportName(source.name);
    if (!this.isModule) return `require(${specifier}).${exported}`;
    const alias =
      this.#imports.get(exported + specifier)?.alias ?? `toolscope$${this.#imports.size}`;
    this.#imports.set(exported + specifier, { alias, exported, specifier });
    return alias;
  }
}

/** A string literal in which users' text cannot end the line, the stamp or a script element. */
function quote(text: string): string {
  const escaped = text
    .replace(/[\\']/g, "\\$&")
    .replace(
      /[*<\n\r\u2028\u2029]|#(?= source)/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  return `'${escaped}'`;
}
