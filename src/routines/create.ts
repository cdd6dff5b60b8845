import { parse } from "yaml";
import { z } from "zod";
import { conflict, parsed, wrongCall } from "../core/calls.js";
import { jsonSchema, stepsSchema } from "../core/plan.js";
import { loadOrganisation } from "../org/load.js";
import { nameSchema } from "../org/schemas.js";
import type { Engine } from "../runs/engine.js";
import { readText, withChanges, writeChanges } from "./files.js";
import { fileOf, isSavedFile } from "./save/file.js";
import { checkedSchedule } from "./schedule.js";
import type { Proposal } from "./tools.js";

const planSchema = z.strictObject({ steps: stepsSchema, output: jsonSchema.optional() });

/** Writes a routine that a person has approved to `graphs/`. If it throws, nothing was written. */
export async function createRoutine({ company }: Engine, proposal: Proposal, runId = ""): Promise<void> {
  const { description, cron, timezone, allow = [], replace } = proposal;
  const name = parsed(nameSchema, proposal.graph);
  if (company.source.read === false)
    throw wrongCall("This organisation is given in code, so it has no folder to keep a routine in.");
  await company.reload();
  const { organisation, settings } = company.setup;
  const graph = {
    name,
    description,
    inputs: {},
    schedules: [await checkedSchedule(cron, timezone)],
    permissions: allow.length > 0 ? { allow } : undefined,
    ...parsed(planSchema, parse(proposal.plan)),
  };
  const path = `graphs/${name}.yaml`;
  const [before, after] = [readText(settings.dir, path), fileOf(graph, runId, [])];
  const isTaken = before !== null || Object.hasOwn(organisation.graphs, name);
  if (isTaken && before !== after && !(replace && isSavedFile(before ?? "")))
    throw conflict(
      `There is a graph ${name} already. ${replace ? "A person wrote it, so edit its file." : "Choose another name."}`,
    );
  const changes = [{ path, before, after }];
  await withChanges(company, changes, loadOrganisation);
  writeChanges(settings.dir, changes);
  await company.reload();
}
