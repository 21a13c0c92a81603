import * as z from "zod";
import { FIELD_DESCRIPTIONS } from "../../apps/scenario/tools.js";

export const querySchema = z.object({
  city: z.string().describe(FIELD_DESCRIPTIONS.city),
  days: z.number().describe(FIELD_DESCRIPTIONS.days),
  budget: z.enum(["low", "high"]).describe(FIELD_DESCRIPTIONS.budget),
  tags: z.array(z.string()).describe(FIELD_DESCRIPTIONS.tags),
});

export const listingSchema = z.object({
  items: z.array(z.object({ id: z.number(), name: z.string(), note: z.string() })),
});
