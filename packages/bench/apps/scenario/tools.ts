export interface ToolSpec {
  name: string;
  description: string;
}

export interface Query {
  city: string;
  days: number;
  budget: "low" | "high";
  tags: string[];
}

export interface ToolResult extends Query {
  tool: string;
  notes: string;
}

export const FIELD_DESCRIPTIONS = {
  city: "The city to visit.",
  days: "The length of the stay.",
  budget: "The price range.",
  tags: "What the travellers like.",
};

export const CORE_TOOL_COUNT = 10;

const CORE_TOPICS = "Flights Hotels Trains Cars Museums Parks Cafes Tours Concerts Markets";

/** The ten tools of every workload, then as many partner tools as make up the count. */
export function toolSpecs(count: number): ToolSpec[] {
  const topics = CORE_TOPICS.split(" ");
  return Array.from({ length: count }, (_, index) => {
    const topic = topics[index] ?? `Offers${index}`;
    return { name: `find${topic}`, description: `Finds ${topic.toLowerCase()} for a trip.` };
  });
}

/** Holds every argument, so that a right result shows that they all arrived. */
export function toolResult(tool: string, query: Query, notes: string): ToolResult {
  return {
    tool,
    city: query.city,
    days: query.days,
    budget: query.budget,
    tags: query.tags,
    notes,
  };
}
