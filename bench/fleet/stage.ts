import { setTimeout as sleep } from "node:timers/promises";
import { startModelServer } from "../../test/stand-ins/model.js";
import { CLERK, openFleet } from "./fleet.js";
import { type LedgerCall, startLedger } from "./ledger.js";
import type { Postgres } from "./postgres.js";

export interface Verdict {
  met: boolean;
  lines: string[];
}

const GRAPHS = {
  "graphs/book.yaml": `
inputs: { n: { type: string } }
permissions: { allow: [ledger.write] }
steps:
  look: { tool: ledger.read, with: { entry: "\${{ inputs.n }}" } }
  debit: { tool: ledger.write, needs: [look], with: { entry: "debit \${{ inputs.n }}" } }
  word: { prompt: "Word the receipt for \${{ steps.debit.output }}." }
  credit: { tool: ledger.write, needs: [word], with: { entry: "credit \${{ inputs.n }}" } }
output: "\${{ steps.look.output }}, \${{ steps.word.output }}, \${{ steps.credit.output }}"
`,
  "graphs/think.yaml": `
inputs: { n: { type: string } }
steps:
  look: { tool: ledger.read, with: { entry: "\${{ inputs.n }}" } }
  draft: { prompt: "Draft a note on \${{ steps.look.output }}." }
  polish: { prompt: "Polish \${{ steps.draft.output }}." }
`,
};

/** A fleet on a new database, with the ledger and a stand-in model that takes `modelMs` over each call. */
export async function onStage<T>(
  postgres: Postgres,
  { modelMs, ledgerDelay }: { modelMs: number; ledgerDelay?(call: LedgerCall): unknown },
  play: (
    stage: Awaited<ReturnType<typeof openFleet>>,
    ledger: Awaited<ReturnType<typeof startLedger>>,
  ) => Promise<T>,
): Promise<T> {
  const model = await startModelServer((body) =>
    sleep(modelMs, `receipt ${/debit (\d+)/.exec(JSON.stringify(body.messages))?.[1]}`),
  );
  const ledger = await startLedger(ledgerDelay);
  const env = { ...model.env, LEDGER_URL: ledger.url, CADRE_DATABASE_URL: await postgres.newDatabase() };
  const fleet = await openFleet({ ...CLERK, ...GRAPHS }, env);
  try {
    return await play(fleet, ledger);
  } finally {
    await fleet.close();
    await model.close();
    ledger.close();
  }
}

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
