import { resolve } from "node:path";
import { type Locator, locatorOf } from "../stamp/locator";
import { extendedType, hasNamesake, plainName } from "../syntax";
import { ts } from "../typescript";

/** Where a running program can get hold of a class among a tool's parameters. */
export type ClassSource = {
  readonly name: string;
  /** Its properties that have decorators, which tell it from another class of its name. */
  readonly decorated: readonly string[];
} & (
  | {
      readonly kind: "local" | "module";
      readonly file: string;
      readonly exportName?: string;
      readonly isTopLevel: boolean;
      /** Whether it only lists fields, so that it has no code of its own. */
      readonly isBare: boolean;
      /** Set where its name does not tell it from another class of its file. */
      readonly locator?: Locator | undefined;
    }
  | { readonly kind: "package"; readonly specifier: string; readonly exportName: string }
);

/** Undefined where code at `site` has no way to reach the class. */
export function sourceOfClass(
  program: ts.Program,
  declaration: ts.ClassLikeDeclaration,
  site: ts.Node,
): ClassSource | undefined {
  const checker = program.getTypeChecker();
  const { symbol } = checker.getTypeAtLocation(declaration);
  const home = declaration.getSourceFile();
  const name = declaration.name?.text ?? "default";
  const decorated = declaration.members.flatMap((member) =>
    ts.canHaveDecorators(member) && ts.getDecorators(member) ? (plainName(member.name) ?? []) : [],
  );
  const exportNameIn = (module: ts.Node): string | undefined => {
    const moduleSymbol = checker.getSymbolAtLocation(module);
    const isTheClass = (each: ts.Symbol): boolean =>
      each.flags & ts.SymbolFlags.Alias
        ? checker.getAliasedSymbol(each) === symbol &&
          !each.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration)
        : each === symbol;
    return moduleSymbol && checker.getExportsOfModule(moduleSymbol).find(isTheClass)?.name;
  };

  if (home.isDeclarationFile || program.isSourceFileFromExternalLibrary(home)) {
    const importers = [
      site.getSourceFile(),
      ...program.getSourceFiles().filter((file) => !file.isDeclarationFile),
    ];
    for (const statement of importers.flatMap(({ statements }) => statements)) {
      const module =
        ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement)
          ? statement.moduleSpecifier
          : undefined;
      const specifier = plainName(module);
      const exportName =
        specifier !== undefined && !specifier.startsWith(".") ? exportNameIn(module!) : undefined;
      if (exportName)
        return { kind: "package", name, decorated, specifier: specifier!, exportName };
    }
    if (home.isDeclarationFile) return undefined;
  }

  const found = {
    name,
    decorated,
    file: resolve(home.fileName),
    exportName: exportNameIn(home),
    isTopLevel: declaration.parent === home,
    isBare: isBare(declaration),
    locator: hasNamesake(declaration) ? locatorOf(declaration, []) : undefined,
  };
  if (home !== site.getSourceFile())
    return found.isTopLevel ? { kind: "module", ...found } : undefined;
  const visible = checker.resolveName(name, site, ts.SymbolFlags.Value, false);
  return visible?.declarations?.includes(declaration) ? { kind: "local", ...found } : undefined;
}

function isBare(declaration: ts.ClassLikeDeclaration): boolean {
  return (
    !extendedType(declaration) &&
    !ts.getDecorators(declaration) &&
    declaration.members.every(
      (member) =>
        ts.isPropertyDeclaration(member) && !member.initializer && !ts.getDecorators(member),
    )
  );
}
