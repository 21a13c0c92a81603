import { IsInt, Length, Min } from "class-validator";
import { tool } from "toolscope";
import { MARK } from "./script.js";

export class Line {
  @Length(1, 20) sku!: string;
  @IsInt() @Min(1) quantity!: number;
}

export class Order {
  lines!: Line[];
}

export class Shop {
  /** Gives `days` rows of weather. */
  @tool
  forecast(city: string, days: number, units: "metric" | "imperial", tags: string[]): object {
    return {
      mark: MARK,
      rows: Array.from({ length: days }, (_, day) => ({ city, day, units, tags })),
    };
  }

  /** Places an order, which is plain data. */
  @tool
  plainOrder(order: { lines: { sku: string; quantity: number }[] }): string {
    return `${MARK} ${order.lines.length}`;
  }

  /** Places an order, which has rules. */
  @tool
  classOrder(order: Order): string {
    return `${MARK} ${order.lines.length}`;
  }
}
