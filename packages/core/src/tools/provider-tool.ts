/** Lets the model search the web. The provider runs it, so it never appears in `toolCalls`. */
export class WebSearchTool {
  readonly name = "web_search";
}
