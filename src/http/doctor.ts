import type { Cadre } from "../api.js";
import { type Checkup, checkupSchema } from "../core/doctor.js";
import { type Route, route } from "./route.js";

const QUICK_MS = 30_000;

/** A checkup spends a few model calls, so reading the last one makes none, and callers share one that is under way. */
export function doctorRoutes(cadre: Cadre): Route[] {
  let last: Checkup | null = null;
  let running: Promise<Checkup> | undefined;
  /** What is known of one reading of the files. A full checkup stands until they change, or another is made. */
  let known: { of: Cadre["organisation"]; until: number; checkup: Promise<Checkup> } | undefined;
  return [
    route(
      {
        name: "getSetup",
        method: "get",
        path: "/api/setup",
        summary: "The last checkup of today's files, or else a quick one, which calls no model.",
        reply: checkupSchema,
      },
      () => {
        if (known?.of !== cadre.organisation || known.until < Date.now())
          known = {
            of: cadre.organisation,
            until: Date.now() + QUICK_MS,
            checkup: cadre.doctor({ quick: true }),
          };
        return known.checkup;
      },
    ),
    route(
      {
        name: "getCheckup",
        method: "get",
        path: "/api/doctor",
        summary: "What this server's last checkup found, or null if it has made none.",
        reply: checkupSchema.nullable(),
      },
      () => last,
    ),
    route(
      {
        name: "runCheckup",
        method: "post",
        role: "operator",
        path: "/api/doctor",
        summary: "Try each model, each server and the sandbox.",
        reply: checkupSchema,
      },
      async () => {
        const of = cadre.organisation;
        running ??= cadre.doctor().finally(() => {
          running = undefined;
        });
        last = await running;
        known = { of, until: Number.POSITIVE_INFINITY, checkup: Promise.resolve(last) };
        return last;
      },
    ),
  ];
}
