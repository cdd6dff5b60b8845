import { expect, test } from "vitest";
import { history } from "../../src/store/history.js";
import { fencedWrites, leases } from "../../src/store/leases.js";
import { runCreation } from "../../src/store/runs.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { started } from "./rows.js";

test("a batch that reaches the database again, after a later one, overwrites nothing", async () => {
  const db = await openSqlite(":memory:");
  const lease = await started({ ...runCreation(db), ...leases(db) } as any, "late");
  const sent: any[] = [];
  const write = (work) => {
    sent.push(work);
    return db.write(work);
  };
  const { commit } = fencedWrites({ write } as any);
  await commit(lease, { records: [["call", "begun"]] });
  await commit(lease, { records: [["call", "done"]] });
  await db.write(sent[0]);
  expect((await history(db).records("late")).get("call")).toBe("done");
  await db.close();
});
