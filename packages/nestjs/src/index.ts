export const name = "nestjs";
