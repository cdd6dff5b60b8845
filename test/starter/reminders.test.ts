import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { closing } from "../stand-ins/closing.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { approve, route, starter, succeeded } from "./starter.js";

const HEADER = "invoice,customer,email,amount,due_date,status";
const sheet = (...rows: string[]) => ({ "data/invoices.csv": [HEADER, ...rows].join("\n") });
const CLEAN = sheet(
  "007,Ada Ltd,ada@example.com,1047.50,2020-03-25,overdue",
  "008,青禾科技,qinghe@example.com,80,2020-04-01,",
  "009,Paid Ltd,paid@example.com,10,2020-03-01,paid",
  "010,Later Ltd,later@example.com,10,2099-01-31,open",
);
const JOB = { graph: "overdue-reminders" };

async function withSmtp(files, script = {}) {
  const smtp = await closing(startSmtp());
  const recipients = () => smtp.messages.flatMap((message) => message.recipients).toSorted();
  return { smtp, recipients, ...(await starter({ files, script, env: smtp.env })) };
}

const batchOf = (run) => run.pending[0].items.map(({ args }) => args);

test("each overdue invoice gets one personal mail after one approval, and never a second", async () => {
  const step = { skill: "overdue-reminders", with: { currency: "EUR", signature: "Bo, Acme" } };
  const { cadre, smtp, recipients } = await withSmtp(CLEAN, route("operations/billing-clerk", step));
  const waiting = await cadre.run("Remind everyone who is late.");
  expect(batchOf(waiting)).toHaveLength(2);
  expect(smtp.messages).toEqual([]);

  expect(succeeded(await approve(cadre, waiting)).text).toContain("Reminders sent: 2.");
  const { text } = smtp.messages.find(({ subject }) => subject === "Payment reminder: invoice 007");
  expect(text).toMatch(
    /^Dear Ada Ltd,\s+Invoice 007 for EUR 1,047.50 was due on 25 March 2020.*Bo, Acme\s*$/s,
  );

  const again = succeeded(await cadre.run({ ...JOB, inputs: { language: "zh" } }));
  expect(again.text).toContain("已发送提醒：0 封。\n此前已处理或本次被排除：2 封。");
  expect(recipients()).toEqual(["ada@example.com", "qinghe@example.com"]);
});

test("a row that is left out of the batch is offered again next time", async () => {
  const { cadre, recipients } = await withSmtp(CLEAN);
  succeeded(await approve(cadre, await cadre.run(JOB), { except: [1] }));
  expect(recipients()).toEqual(["qinghe@example.com"]);

  const next = await cadre.run({ ...JOB, inputs: { language: "zh" } });
  succeeded(await approve(cadre, next));
  expect(recipients()).toEqual(["ada@example.com", "qinghe@example.com"]);
});

test("a refused address stops no other mail, and is the only one tried again", async () => {
  const files = sheet("1,A,unknown@example.com,5,2020-01-13,open", "2,B,b@example.com,5,2020-01-14,open");
  const { cadre, recipients } = await withSmtp(files);
  for (const _ of ["first", "second"]) {
    const run = await cadre.run({ ...JOB, yes: true });
    expect(run.error.message).toContain("unknown@example.com");
  }
  expect(recipients()).toEqual(["b@example.com"]);
});

test("a trial with no mail server leaves the real reminders still to send", async () => {
  const smtp = await closing(startSmtp());
  const { cadre, open, dir } = await starter({ files: CLEAN });
  const trial = await cadre.run(JOB);
  await cadre.close();

  // The mail server is set while the trial waits: what was approved as a trial stays one.
  const live = await open(smtp.env);
  expect(succeeded(await approve(live, trial)).text).toMatch(/not sent: 2\..*SMTP_HOST/);
  expect(readdirSync(join(dir, "outbox"))).toHaveLength(2);
  expect(smtp.messages).toEqual([]);

  succeeded(await approve(live, await live.run(JOB)));
  expect(smtp.messages).toHaveLength(2);
});

test("a real batch that is approved with no mail server fails, and uses up no reminder", async () => {
  const { cadre, open, smtp } = await withSmtp(CLEAN);
  const waiting = await cadre.run(JOB);
  expect((await approve(await open({}), waiting)).error.message).toContain("SMTP_HOST");
  succeeded(await cadre.run({ ...JOB, yes: true }));
  expect(smtp.messages).toHaveLength(2);
});

test("a row in doubt gets no mail, and is listed with the cell to check", async () => {
  const { cadre, recipients } = await withSmtp(
    sheet(
      "A-1,Good,good@example.com,5,2020-01-13,Open",
      "A-2,No address,,5,2020-01-13,open",
      "A-3,No date,x@example.com,5,,open",
      "A-4,Disputed,x@example.com,5,2020-01-13,disputed",
      "A-5,Twice,x@example.com,5,2020-01-13,open",
      "a-5,Twice,x@example.com,5,2020-01-13,paid",
      "A-6,No amount,x@example.com,,2020-01-13,open",
      "A-7,Credit,x@example.com,-5,2020-01-13,open",
      "A-8,Words,x@example.com,to be agreed,2020-01-13,open",
      "A-9,Vague,x@example.com,5,soon,open",
    ),
  );
  const { text } = succeeded(await cadre.run({ ...JOB, yes: true }));
  const listed = [...text.matchAll(/for (\S+) .* its (\w+) cell/g)].map(
    ([, invoice, cell]) => `${invoice} ${cell}`,
  );
  expect(listed.toSorted()).toEqual([
    "A-2 email",
    "A-3 due_date",
    "A-4 status",
    "A-5 invoice",
    "A-6 amount",
    "A-8 amount",
    "A-9 due_date",
  ]);
  expect(recipients()).toEqual(["good@example.com"]);
});

test("a sheet as people save it gives the same reminders as a clean one", async () => {
  const german = [
    "\ufeffOpen items;;;;;",
    "",
    "Status;INVOICE;Customer;E-mail;Amount (€);Due Date",
    "Overdue ;007; Ada Ltd;ada@example.com ;1.047,50 €;25.03.2020",
    ";;;;;",
    ";008;青禾科技;qinghe@example.com;80,00 €;01.04.2020",
    "PAID;009;Paid Ltd;paid@example.com;10,00 €;01.03.2020",
    "Open;010;Later Ltd;later@example.com;10,00 €;31.01.2099",
  ].join("\r\n");
  const chinese = [
    "发票号,客户名称,邮箱,金额,未付金额,到期日,状态",
    '007,Ada Ltd,ada@example.com,"¥2,000.00","¥1,047.50",2020年3月25日,逾期',
    "008,青禾科技,qinghe@example.com,¥80.00,¥80.00,2020年4月1日,未付",
    "009,Paid Ltd,paid@example.com,¥10.00,¥0.00,2020年3月1日,已付款",
  ].join("\n");
  const { cadre, put } = await starter();
  const batch = async (files) => {
    put(files);
    const waiting = await cadre.run(JOB);
    // A run that waits holds its invoices against the next.
    await cadre.cancel(waiting.id);
    return batchOf(waiting);
  };
  const clean = await batch(CLEAN);
  for (const saved of [german, chinese]) expect(await batch({ "data/invoices.csv": saved })).toEqual(clean);
});

test("a sheet with no status column is refused, since paid invoices would be chased", async () => {
  const csv = "invoice,customer,email,amount,due_date,paid\n1,A,a@example.com,5,2020-01-13,yes\n";
  const { cadre } = await starter({ files: { "data/invoices.csv": csv } });
  const run = await cadre.run({ ...JOB, yes: true });
  expect(run).toMatchObject({ status: "failed", effects: [] });
  expect(run.error.message).toMatch(/no such column.*status/i);
});

test("800 reminders are one batch, and go out once each", { timeout: 240_000 }, async () => {
  const numbers = Array.from({ length: 800 }, (_, index) => 1000 + index);
  const rows = numbers.map((n) => `INV-${n},Customer ${n},c${n}@example.com,${n}.50,2020-01-13,open`);
  const { cadre, smtp, recipients } = await withSmtp(sheet(...rows));
  const waiting = await cadre.run(JOB);
  expect(batchOf(waiting)).toHaveLength(800);
  expect(succeeded(await approve(cadre, waiting)).text).toContain("Reminders sent: 800.");
  expect(succeeded(await cadre.run(JOB)).text).toContain("Reminders sent: 0.");

  expect(recipients()).toEqual(numbers.map((n) => `c${n}@example.com`));
  const isOwn = ({ recipients: [to], text }) => text.startsWith(`Dear Customer ${to.slice(1, 5)},`);
  expect(smtp.messages.every(isOwn)).toBe(true);
});
