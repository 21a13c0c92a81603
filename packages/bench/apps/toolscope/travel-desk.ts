import { call, llm, tool } from "toolscope";
import type { LoopSetup } from "../scenario/contract.js";
import type { ToolResult } from "../scenario/tools.js";
import { MODEL_ID } from "./provider.js";

type Budget = "low" | "high";

export class TravelDesk {
  constructor(
    private readonly execute: LoopSetup["execute"],
    readonly partners: object[],
  ) {}

  @call(MODEL_ID, { tools: (self) => [self, ...self.partners] })
  plan(request: string, limits?: { maxToolRounds: number }): Promise<llm.Response> {
    return llm.ask(request, limits);
  }

  /**
   * Finds flights for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findFlights(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findFlights", { city, days, budget, tags });
  }

  /**
   * Finds hotels for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findHotels(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findHotels", { city, days, budget, tags });
  }

  /**
   * Finds trains for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findTrains(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findTrains", { city, days, budget, tags });
  }

  /**
   * Finds cars for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findCars(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findCars", { city, days, budget, tags });
  }

  /**
   * Finds museums for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findMuseums(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findMuseums", { city, days, budget, tags });
  }

  /**
   * Finds parks for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findParks(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findParks", { city, days, budget, tags });
  }

  /**
   * Finds cafes for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findCafes(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findCafes", { city, days, budget, tags });
  }

  /**
   * Finds tours for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findTours(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findTours", { city, days, budget, tags });
  }

  /**
   * Finds concerts for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findConcerts(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findConcerts", { city, days, budget, tags });
  }

  /**
   * Finds markets for a trip.
   * @param city The city to visit.
   * @param days The length of the stay.
   * @param budget The price range.
   * @param tags What the travellers like.
   */
  @tool
  findMarkets(city: string, days: number, budget: Budget, tags: string[]): ToolResult {
    return this.execute("findMarkets", { city, days, budget, tags });
  }
}
