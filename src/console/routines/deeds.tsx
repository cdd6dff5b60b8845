import type { Rehearsal } from "../../core/routine.js";
import { plural } from "../format.js";
import { Fold, LongList } from "../parts/list.js";
import { isMail, Mail } from "../parts/mail.js";
import { Arguments, gist, ResultView } from "../parts/value.js";

const CALLS_AT_FIRST = 5;

/** The changes that a run made or would make, and its answer. */
export function Deeds({ verb, text, writes }: Rehearsal["first"] & { verb: string }) {
  return (
    <>
      <b>
        It {verb} {writes.length > 0 ? plural(writes.length, "change") : "no change"}.
      </b>
      {writes.length > 0 && (
        <LongList items={[...writes.entries()]} class="writes" first={CALLS_AT_FIRST}>
          {([index, { tool, args }]) => (
            <li key={index}>
              <Fold
                summary={`${isMail(tool, args) ? "Mail" : tool} · ${gist(args)}`}
                open={writes.length === 1}
              >
                <div class="stack">
                  {isMail(tool, args) ? <Mail args={args} /> : <Arguments args={args} />}
                </div>
              </Fold>
            </li>
          )}
        </LongList>
      )}
      {text && (
        <Fold summary="Its answer" open={writes.length === 0}>
          <div class="stack">
            <ResultView output={text} text={text} />
          </div>
        </Fold>
      )}
    </>
  );
}
