export const name = "mcp";
