import { Pencil } from "lucide-preact";
import { useState } from "preact/hooks";
import type { JsonObject } from "../../core/json.js";
import type { Pending } from "../../core/run.js";
import { count } from "../format.js";
import { Fold, LongList } from "../parts/list.js";
import { Section } from "../parts/page.js";
import { Arguments, gist } from "../parts/value.js";

export type BatchRow = NonNullable<Pending["items"]>[number];

/** A batch of up to this many rows is read at a glance, and needs no search. */
const FEW = 8;

interface BatchProps {
  rows: BatchRow[];
  /** By id, since the rows' numbers shift when a batch grows or a row is decided by itself. */
  leftOut: ReadonlySet<string>;
  setLeftOut(ids: ReadonlySet<string>): void;
  edit(row: BatchRow): void;
}

export function Batch({ rows, leftOut, setLeftOut, edit }: BatchProps) {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const found = rows
    .map((row, index) => ({ ...row, number: index + 1 }))
    .filter(({ args }) => JSON.stringify(Object.values(args)).toLowerCase().includes(wanted));
  const same = sameInAll(rows);
  const own = (args: JsonObject) =>
    Object.fromEntries(Object.entries(args).filter(([name]) => !Object.hasOwn(same, name)));
  const ticked = found.filter(({ id }) => !leftOut.has(id)).length;
  function tick(changed: BatchRow[], included: boolean) {
    const next = new Set(leftOut);
    for (const { id } of changed) next[included ? "delete" : "add"](id);
    setLeftOut(next);
  }
  return (
    <>
      {Object.keys(same).length > 0 && (
        <Section title="The same in every call">
          <Arguments args={same} />
        </Section>
      )}
      <div class="batch">
        {rows.length > FEW || wanted ? (
          <div class="batch-head">
            <label>
              <input
                type="checkbox"
                checked={ticked > 0 && ticked === found.length}
                indeterminate={ticked > 0 && ticked < found.length}
                onChange={() => tick(found, ticked < found.length)}
              />
              {wanted ? `${count(found.length)} found` : `All ${count(rows.length)}`}
            </label>
            <input
              type="search"
              aria-label="Find in the batch"
              placeholder="Find…"
              onInput={(event) => setSearch(event.currentTarget.value)}
            />
          </div>
        ) : null}
        <LongList items={found} class="batch-rows">
          {(row) => (
            <li key={row.id}>
              <input
                type="checkbox"
                aria-label={`Include call ${row.number}`}
                checked={!leftOut.has(row.id)}
                onChange={(event) => tick([row], event.currentTarget.checked)}
              />
              <Fold summary={gist(own(row.args)) || `Call ${row.number}`}>
                <Arguments args={row.args} />
                <button type="button" onClick={() => edit(row)}>
                  <Pencil /> Edit this call
                </button>
              </Fold>
            </li>
          )}
        </LongList>
      </div>
    </>
  );
}

function sameInAll(rows: BatchRow[]): JsonObject {
  const entries = Object.entries(rows[0]?.args ?? {}).filter(([name, value]) => {
    const text = JSON.stringify(value);
    return rows.every(({ args }) => JSON.stringify(args[name]) === text);
  });
  return Object.fromEntries(entries);
}
