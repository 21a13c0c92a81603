import { brand } from "../errors";

/** A tool that the provider runs itself, so that it never appears in `toolCalls`. */
export abstract class ProviderTool {
  abstract readonly name: string;
}

/** Lets the model search the web. List `new llm.WebSearchTool()` in `tools`. */
export class WebSearchTool extends ProviderTool {
  readonly name = "web_search";
}

brand({ WebSearchTool });
