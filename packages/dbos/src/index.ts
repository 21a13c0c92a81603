export const name = "dbos";
