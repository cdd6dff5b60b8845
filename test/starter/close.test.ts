import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startSmtp } from "../stand-ins/smtp.js";
import { approve, starter, succeeded } from "./starter.js";

const HEADING = "date,name,reference,amount\n";
const INVOICES = "invoice,customer,email,amount,due_date,status\n";
const close = (path = "data/bank-1.csv") => ({ graph: "month-end-close", inputs: { path } });

test("each kind of difference is named, and only what is surely owed is chased, once for each customer", async () => {
  // The number, amount, due date and status of an invoice, and what the close should say of it.
  const cases = [
    ["A-1", 10, "2027-01-05", "open", "Owed"],
    ["A-2", 5, "2027-01-05", "open", "Owed"],
    ["A-10", 20.3, "2027-01-05", "open", "Paid"],
    ["B-1", 30, "2027-01-05", "open", "Paid"],
    ["B-2", 40, "2027-01-05", "open", "Paid"],
    ["C-1", 30, "2027-01-05", "open", "Check a payment for several invoices"],
    ["C-2", 40, "2027-01-05", "open", "Check a payment for several invoices"],
    ["D-1", 10, "2027-01-05", "open", "Overpaid"],
    ["E-1", 10, "2027-03-05", "open", "Not yet due"],
    ["F-1", 10, "2027-01-05", "paid", "Check its status"],
    ["G-1", 10, "", "open", "Check its due date"],
    ["H-1", 10, "2027-01-05", "open", "Check its row"],
    ["H-1", 11, "2027-01-05", "open", "Check its row"],
    ["I-1", 10, "2027-01-05", "void", undefined],
    ["J-1", 10, "2027-02-01", "open", undefined],
  ];
  const payments = [
    "a10;10,10",
    "A 10 rest;10,20",
    "B-1+B-2;70,00",
    "C-1 C-2;50,00",
    "D-1;12,00",
    "E-1;4,00",
  ];
  const lines = [...payments, "F-1;4,00", "Refund A-1;-10,00"].map((line) => `15.01.2027;O'Neil;${line}`);
  const files = {
    "data/invoices.csv": `${INVOICES}${cases
      .map(([number, ...rest]) => `${number},O'Neil,Neil@example.com,${rest.slice(0, 3)}\n`)
      .join("")}K-1,Kim,,10,2027-01-05,open\n`,
    "data/bank-1 (2).CSV": `\ufeffDate;Name;Reference;Amount\r\n${lines.join("\r\n")}\r\n01.02.2027;Bank;Fee;-1,00\r\n`,
  };
  const { cadre, dir } = await starter({ files });
  const run = await cadre.run(close("data/bank-1 (2).CSV"));
  expect(run.pending).toHaveLength(1);
  expect((run.pending[0].items ?? run.pending).map(({ args }) => args)).toMatchObject([
    { to: "neil@example.com", body: expect.stringMatching(/\$15\.00 that was due for A-1, A-2\./) },
  ]);
  succeeded(await approve(cadre, await approve(cadre, run)));
  const report = readFileSync(join(dir, "reports/Bank reconciliation 2027-01.md"), "utf8");
  const results = [...report.matchAll(/^\| ([A-Z]-\d+) \|.*\| (.+) \|$/gm)].map(([, ...cells]) => cells);
  expect(results.sort()).toEqual(
    [...cases.filter((row) => row[4]).map((row) => [row[0], row[4]]), ["K-1", "Check its address"]].sort(),
  );
  expect(report).toContain("**Not matched**: $50.00");
});

test("a bank file that cannot be used stops the close, says why, and sends nothing", async () => {
  const { cadre, put } = await starter();
  const failure = async (content: string, path?: string) => {
    put({ "data/bank-1.csv": content });
    const { status, error, effects } = await cadre.run(close(path));
    expect([status, effects]).toEqual(["failed", []]);
    return error.message;
  };
  const line = "2026-12-15,A,INV-1002,778\n";
  expect(await failure(HEADING + line, "inbox/bank.csv")).toContain("inbox/bank.csv is no table");
  expect(await failure(`${HEADING}01/02/2026,A,INV-1002,778\n`)).toContain("locale");
  expect(await failure(HEADING + line + line.replace("778", "77 or 8"))).toContain("cannot be read");
  expect(await failure(HEADING + line + line.replace("2026-12-15", "soon"))).toContain("cannot be read");
  expect(await failure(HEADING)).toContain("is empty");
  expect(await failure(`date,name,memo,amount\n${line}`)).toMatch(/no such column.*reference/);
});

test("a refused address stops no close, a refused signature fails it, and a second close chases nobody again", async () => {
  const smtp = await startSmtp();
  onTestFinished(() => smtp.close());
  const files = {
    "data/bank-1.csv": `${HEADING}2026-12-15,Bank,Fee,-3\n`,
    "data/invoices.csv": `${INVOICES}A-1,Ann,ann@example.com,10,2026-12-01,open\nB-1,Bo,unknown@example.com,7,2026-12-01,open\n`,
  };
  const { cadre, dir, put } = await starter({ files, env: smtp.env });
  const chased = await approve(cadre, await cadre.run(close()));
  await cadre.signal({ event: "mail.reply", key: smtp.messages[0].messageId, data: { unquoted: "Soon." } });
  await cadre.decide((await cadre.resume(chased.id)).pending[0].id, {
    action: "reject",
    reason: "Too early.",
  });
  expect(await cadre.resume(chased.id)).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining("Too early.") },
  });
  expect(readFileSync(join(dir, "reports/Bank reconciliation 2026-12.md"), "utf8")).toContain(
    "| Ann | $10.00 | Soon. |\n| Bo | $7.00 | (not mailed in this run) |",
  );

  put({ "data/bank-1.csv": `${HEADING}2026-12-15,Bo,B-1,7\n` });
  succeeded(await approve(cadre, await cadre.run(close())));
  expect(smtp.messages.flatMap(({ recipients }) => recipients)).toEqual([
    "ann@example.com",
    "board@example.com",
  ]);
});
