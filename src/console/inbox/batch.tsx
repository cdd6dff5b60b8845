import { Pencil, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import type { JsonObject } from "../../core/json.js";
import { count } from "../format.js";
import { Fold, LongList } from "../parts/list.js";
import { MAIL } from "../parts/mail.js";
import { Section } from "../parts/page.js";
import { gist } from "../parts/value.js";
import { Call } from "./call.js";
import type { Deciding } from "./card.js";
import type { Row } from "./rows.js";

/** A batch of up to this many rows is read at a glance, and needs no search. */
const FEW = 8;

export function Batch({ item: { tool, mine }, draft }: Pick<Deciding, "item" | "draft">) {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const noun = tool === MAIL ? "mail" : "call";
  const rows = draft.rows.map((row, index) => ({
    ...row,
    args: draft.editOf(row) ?? row.args,
    number: index + 1,
  }));
  const found = rows.filter(
    ({ args }) => !wanted || JSON.stringify(Object.values(args)).toLowerCase().includes(wanted),
  );
  const same = sameInAll(rows);
  const own = (args: JsonObject) =>
    Object.fromEntries(Object.entries(args).filter(([name]) => !Object.hasOwn(same, name)));
  const ticked = found.filter((row) => !draft.isOut(row)).length;
  return (
    <>
      {Object.keys(same).length > 0 && (
        <Section title={`For every ${noun}`}>
          <Call tool={tool} row={{ ...(rows[0] as Row), args: same, files: sharedFiles(rows) }} />
        </Section>
      )}
      <div class="batch">
        {rows.length > FEW || wanted ? (
          <div class="batch-head">
            <label>
              <input
                type="checkbox"
                disabled={!mine}
                checked={ticked > 0 && ticked === found.length}
                indeterminate={ticked > 0 && ticked < found.length}
                onChange={() => draft.include(found, ticked < found.length)}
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
                disabled={!mine}
                checked={!draft.isOut(row)}
                onChange={(event) => draft.include([row], event.currentTarget.checked)}
              />
              <Fold
                open={tool === MAIL && row.number === 1 && !("body" in same)}
                summary={
                  <>
                    {draft.editOf(row) && <span class="chip skill">Edited</span>}{" "}
                    {gist(own(row.args)) || `Call ${row.number}`}
                  </>
                }
              >
                <div class="stack">
                  <Call tool={tool} row={row} />
                  {mine && (
                    <div class="buttons">
                      <button type="button" onClick={() => draft.open("edit", row)}>
                        <Pencil /> Edit this {noun}
                      </button>
                      {draft.editOf(row) && (
                        <button type="button" onClick={() => draft.edit(row)}>
                          <Undo2 /> Undo the edit
                        </button>
                      )}
                    </div>
                  )}
                </div>
              </Fold>
            </li>
          )}
        </LongList>
      </div>
    </>
  );
}

function allHave<T>(rows: Row[], part: (row: Row) => T): boolean {
  const text = JSON.stringify(part(rows[0] as Row));
  return rows.length > 1 && rows.every((row) => JSON.stringify(part(row)) === text);
}

const sharedFiles = (rows: Row[]) => (allHave(rows, ({ files }) => files) ? rows[0]?.files : undefined);

/** Attachments of one name may differ in content. */
function sameInAll(rows: Row[]): JsonObject {
  const entries = Object.entries(rows[0]?.args ?? {}).filter(([name]) =>
    allHave(rows, ({ args, files }) => [args[name], name === "attachments" && files]),
  );
  return Object.fromEntries(entries);
}
