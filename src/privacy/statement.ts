/** What a private model guarantees, with the items that NIST SP 800-226 asks for. */

import { z } from "zod";

const amountShape = z.number().min(0);
const textShape = z.string().max(1000);

export const statementShape = z.strictObject({
  epsilon: z.number().positive(),
  delta: z.number().positive().lt(1),
  /** The same budget in zero-concentrated differential privacy. */
  rho: amountShape,
  /** What is protected, such as "one row". */
  unit: textShape,
  /** Inputs that differ by this are hard to tell apart. */
  neighbours: z.literal("add or remove one unit"),
  /** A unit's rows beyond so many in a table were left out. */
  maxRowsPerEntity: z.int().min(1),
  /** What was taken as public, and so is not protected. */
  public: z.array(textShape),
  /** What each kind of measurement cost. */
  ledger: z.array(
    z.strictObject({
      purpose: textShape,
      table: z.string().optional(),
      measurements: z.int().min(0),
      rho: amountShape,
      delta: amountShape,
    }),
  ),
});

/** The guarantee of a model that was fitted with `epsilon`, and of every row that is drawn from it. */
export type PrivacyStatement = z.infer<typeof statementShape>;
