// A service as an MCP server on stdio. main.mts starts it, and so can any other MCP client.
import { serveStdio } from "@toolscope/mcp";
import { llm, tool } from "toolscope";

class Library {
  readonly #shelf = new Set(["Dune", "Emma", "Ulysses"]);

  /**
   * Finds the books that are on the shelf.
   * @param query Part of a title.
   */
  @tool({ readOnly: true })
  search(query: string): string[] {
    return [...this.#shelf].filter((title) => title.toLowerCase().includes(query.toLowerCase()));
  }

  /** Puts a book aside for the reader. */
  @tool({ write: "confirm" })
  reserve(title: string): string {
    if (!this.#shelf.delete(title)) throw new llm.ToolError(`${title} is not on the shelf.`);
    return `Reserved ${title}.`;
  }
}

await serveStdio(new Library(), { name: "library" });
