// The errors for a wrong call to Cadre, and the checks that throw them.
import { z } from "zod";
import { CadreError, suggest } from "./errors.js";

export const wrongCall = (message: string): CadreError => new CadreError("invalid_call", message);

export const conflict = (message: string): CadreError => new CadreError("conflict", message);

/** What zod found wrong, as lines for a person or a model. */
export const issuesIn = (error: z.ZodError): string => z.prettifyError(error).replaceAll("✖ ", "");

export function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (!result.success) throw wrongCall(issuesIn(result.error));
  return result.data;
}

export function named<T>(what: string, name: string, among: Record<string, T>): T {
  if (Object.hasOwn(among, name)) return among[name] as T;
  throw new CadreError("not_found", `There is no ${what} "${name}". ${suggest(name, Object.keys(among))}`);
}
