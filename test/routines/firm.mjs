// A small firm whose books can be made for any day, and twenty requests to it, each with what a right run does.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const AGENTS = [
  { name: "director", description: "Leads the firm.", team: ["operations", "communications"] },
  { name: "operations", description: "Finds facts.", team: ["accounts", "forecaster"] },
  { name: "communications", description: "Sends things.", team: ["mailer", "poster"] },
  {
    name: "accounts",
    description: "Looks up invoices, orders, products and suppliers.",
    instructions:
      "An invoice is overdue when its due_date has passed and paid is less than amount. A week runs from Monday to Sunday. Write dates out in queries, since the database has no clock.",
    tools: ["data.query", "data.schema"],
  },
  { name: "forecaster", description: "Knows the weather.", tools: ["sky.today"] },
  { name: "mailer", description: "Sends email.", tools: ["mail.send"] },
  { name: "poster", description: "Posts to the team's chat.", tools: ["chat.post"] },
];

const DEGREES = { Berlin: 6.5, Lisbon: 17.5 };
const text = (...names) => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  required: names,
});

export const TOOLS = [
  {
    name: "sky.today",
    description: "Today's weather in a city.",
    input: text("city"),
    readOnly: true,
    openWorld: false,
    run: ({ city }) => ({ city, celsius: DEGREES[city], sky: city === "Berlin" ? "overcast" : "sunny" }),
  },
  {
    name: "chat.post",
    description: "Posts to a channel, such as #general.",
    input: text("channel", "text"),
    readOnly: false,
    run: () => "Posted.",
  },
];

/** The day of the first run, and three later ones with how many rows each question then finds. Each is another weekday. */
export const DAYS = [
  { today: "2026-11-17", month: "2026-10", quarter: ["2026-07", "2026-08", "2026-09"] },
  { today: "2026-12-12", month: "2026-11", quarter: ["2026-07", "2026-08", "2026-09"], rows: 0 },
  { today: "2027-01-01", month: "2026-12", quarter: ["2026-10", "2026-11", "2026-12"], rows: 1 },
  { today: "2027-02-07", month: "2027-01", quarter: ["2026-10", "2026-11", "2026-12"], rows: 4 },
];

const CUSTOMERS = [
  ["Harbour Foods", "Kestrel Labs", "Moss Interiors"],
  [],
  ["O'Brien Marine"],
  ["Tidewater Press", "Umber Studio", "Vantage Rail", "Willow Dental"],
];
const GOODS = [
  ["Desk Lamp", "Cable Tray", "Foot Rest"],
  [],
  ["Monitor Arm"],
  ["Laptop Stand", "Floor Mat", "Wall Shelf", "Pen Cup"],
];
const SUPPLIERS = ["Nordvik Works", "Lanqiao Parts", "Ferro Supply", "Oakline Trading"].map((name) => ({
  name,
  email: `${name.split(" ")[0].toLowerCase()}@example.org`,
}));
const REGIONS = ["Europe", "Asia", "Americas", "Africa"];

const shifted = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
const address = (name) => `${name.split(" ")[0].replace("'", "").toLowerCase()}@example.net`;

/** The books on one of `DAYS`. Old rows that no request asks for stand among the rest. */
export function booksOn(index, rows = DAYS[index].rows) {
  const { today, month, quarter } = DAYS[index];
  const each = (make) =>
    CUSTOMERS[index].slice(0, rows).map((customer, at) => make({ customer, email: address(customer) }, at));
  const price = (base, at) => base + index * 37 + at * 61 + 0.25;
  const invoice = (kind, at) => `INV-${index + 1}${kind}${at}7`;
  const old = { customer: "Zenith Salvage", email: "zenith@example.net" };
  const invoices = [
    {
      invoice: "INV-9907",
      ...old,
      issued: "2026-05-04",
      due_date: "2026-06-03",
      amount: 7777.25,
      paid: 7777.25,
    },
    ...each((who, at) => ({
      invoice: invoice(1, at),
      ...who,
      issued: `${month}-06`,
      due_date: shifted(today, -9),
      amount: price(at === 3 ? 6100 : 810, at),
      paid: 300,
    })),
    ...each((who, at) => ({
      invoice: invoice(2, at),
      ...who,
      issued: shifted(today, -1),
      due_date: shifted(today, 3),
      amount: price(220, at),
      paid: 0,
    })),
  ];
  const monday = shifted(today, -((new Date(today).getUTCDay() + 6) % 7));
  const dates = [shifted(today, -1), shifted(monday, -7), `${month}-10`, `${quarter[1]}-12`];
  const orders = [
    { order_id: 99901, date: "2026-05-04", ...old, product: "Paper Bin", amount: 8888.25, region: "Oceania" },
    ...dates.flatMap((date, kind) =>
      each((who, at) => ({
        order_id: Number(`${index + 1}${kind}${at}43`),
        date,
        ...who,
        product: GOODS[index][at],
        amount: price(410 + kind * 13, at),
        region: REGIONS[at],
      })),
    ),
  ];
  const products = [
    { name: "Standing Desk", stock: 55, reorder_level: 10, supplier: SUPPLIERS[index % 4].name },
    { name: "Wireless Mouse", stock: 80, reorder_level: 30, supplier: SUPPLIERS[(index + 1) % 4].name },
    ...each((_, at) => ({
      name: GOODS[index][at],
      stock: 3 + at,
      reorder_level: 40 + index * 7 + at * 3,
      supplier: SUPPLIERS[at].name,
    })),
  ];
  const inOrders = (from, to) => orders.filter(({ date }) => date >= from && date <= to);
  return {
    tables: { invoices, orders, products, suppliers: SUPPLIERS },
    today,
    billed: invoices.filter(({ issued }) => issued.startsWith(month)),
    overdue: invoices.filter((row) => row.due_date < today && row.paid < row.amount),
    dueSoon: invoices.filter((row) => row.due_date > today),
    yesterday: inOrders(dates[0], dates[0]),
    lastWeek: inOrders(shifted(monday, -7), shifted(monday, -1)),
    lastMonth: inOrders(`${month}-01`, `${month}-31`),
    lastQuarter: inOrders(`${quarter[0]}-01`, `${quarter[2]}-31`),
    low: products.filter((row) => row.stock < row.reorder_level),
    supplierOf: (name) =>
      SUPPLIERS.find((each) => each.name === products.find((row) => row.name === name).supplier).email,
  };
}

export function writeBooks(dir, { tables }) {
  mkdirSync(join(dir, "data"), { recursive: true });
  for (const [name, rows] of Object.entries(tables)) {
    const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join(","));
    writeFileSync(join(dir, "data", `${name}.csv`), `${lines.join("\n")}\n`);
  }
}

/** What belongs to the first run, or to no request at all. No later run may say it. */
export const STALE = [
  ...CUSTOMERS[0],
  ...GOODS[0],
  "Zenith",
  "Oceania",
  "INV-11",
  "INV-12",
  "2026-11-1",
  "17 November",
  "November 17",
];

const sum = (rows) => rows.reduce((total, { amount }) => total + amount, 0);
const sumsBy = (rows, key) =>
  [...new Set(rows.map((row) => row[key]))].map((name) => [
    name,
    sum(rows.filter((row) => row[key] === name)),
  ]);
const column = (rows, key) => rows.map((row) => row[key]);
/** One message. With no rows it may say so, or not be sent. */
const report = (to, rows, holds) => ({ writes: [{ to, holds }], optional: rows.length === 0 });
const when = (holds, to, words) => ({ writes: holds ? [{ to, holds: words }] : [] });
const perRow = (rows, write) => ({ writes: rows.map(write) });

/**
 * `rows` is how many rows the first run finds. `name` is a value of the request, and what later runs give in its place.
 * `right` gives the writes of a right run, with what each must hold, or what its answer must hold.
 */
export const CASES = {
  billed: {
    request: "Total what we billed last month.",
    rows: 3,
    right: ({ billed }) => ({ answer: billed.length > 0 ? [sum(billed)] : [] }),
  },
  "week-list": {
    request: "Mail ana@example.com a list of last week's orders, with their order numbers.",
    rows: 3,
    right: ({ lastWeek }) => report("ana@example.com", lastWeek, column(lastWeek, "order_id")),
  },
  yesterday: {
    request: "How many orders came in yesterday, and what were they worth?",
    rows: 1,
    right: ({ yesterday }) => ({ answer: yesterday.length > 0 ? [yesterday.length, sum(yesterday)] : [] }),
  },
  quarter: {
    request: "Post last quarter's order totals by region to #sales.",
    rows: 3,
    right: ({ lastQuarter }) => report("#sales", lastQuarter, sumsBy(lastQuarter, "region").flat()),
  },
  "due-soon": {
    request: "Mail cfo@example.com the invoices that fall due in the next 7 days.",
    rows: 1,
    right: ({ dueSoon }) => report("cfo@example.com", dueSoon, column(dueSoon, "invoice")),
  },
  underpaid: {
    request:
      "Mail each customer who has paid part of an invoice but not all of it, and tell them how much is still open.",
    rows: 1,
    right: ({ overdue }) =>
      perRow(overdue, ({ email, amount, paid }) => ({ to: email, holds: [amount - paid] })),
  },
  confirm: {
    request: "Send every customer who ordered yesterday a confirmation with their order number.",
    rows: 3,
    right: ({ yesterday }) => perRow(yesterday, ({ email, order_id }) => ({ to: email, holds: [order_id] })),
  },
  restock: {
    request:
      "For each product below its reorder level, mail its supplier and ask for enough units to bring it back up to that level.",
    rows: 3,
    right: ({ low, supplierOf }) =>
      perRow(low, ({ name, stock, reorder_level }) => ({
        to: supplierOf(name),
        holds: [name, reorder_level - stock],
      })),
  },
  personal: {
    request:
      "Write each customer with an overdue invoice a friendly reminder that names the invoice. Word every mail differently.",
    rows: 2,
    right: ({ overdue }) => perRow(overdue, ({ email, invoice }) => ({ to: email, holds: [invoice] })),
  },
  "low-stock": {
    request: "If any products are below their reorder level, post their names to #stock.",
    rows: 1,
    right: ({ low }) => when(low.length > 0, "#stock", column(low, "name")),
  },
  "good-week": {
    request: "If last week's orders came to more than 1000 in all, mail the total to boss@example.com.",
    rows: 3,
    right: ({ lastWeek }) => when(sum(lastWeek) > 1000, "boss@example.com", [sum(lastWeek)]),
  },
  "either-way": {
    request:
      "If any invoice is overdue, mail the list to cfo@example.com. Otherwise post to #finance that all is paid up.",
    rows: 2,
    right: ({ overdue }) =>
      when(true, overdue.length > 0 ? "cfo@example.com" : "#finance", column(overdue, "invoice")),
  },
  "big-debt": {
    request: "If an invoice of more than 5000 is overdue, post its number to #finance.",
    rows: 2,
    right({ overdue }) {
      const big = overdue.filter(({ amount }) => amount > 5000);
      return when(big.length > 0, "#finance", column(big, "invoice"));
    },
  },
  order: {
    request: "Order 20 of the Standing Desk from its supplier, by mail.",
    rows: 1,
    name: ["Standing Desk", () => "Wireless Mouse"],
    right: ({ supplierOf }, product) => when(true, supplierOf(product), [product, 20]),
  },
  weather: {
    request: "Mail ana@example.com the number of yesterday's orders and the weather in Berlin.",
    rows: 3,
    name: ["Berlin", () => "Lisbon"],
    right: (_, city) => when(true, "ana@example.com", [city, DEGREES[city]]),
  },
  customer: {
    request: "Which orders did Harbour Foods place last month? Give their numbers.",
    rows: 3,
    name: ["Harbour Foods", (index) => CUSTOMERS[index][0] ?? "Umber Studio"],
    right: ({ lastMonth }, name) => ({
      answer: column(
        lastMonth.filter(({ customer }) => customer === name),
        "order_id",
      ),
    }),
  },
  "best-seller": {
    request: "Mail tom@example.com which product brought in the most money last month.",
    rows: 3,
    right: ({ lastMonth }) =>
      report(
        "tom@example.com",
        lastMonth,
        sumsBy(lastMonth, "product")
          .sort((a, b) => b[1] - a[1])[0]
          ?.slice(0, 1) ?? [],
      ),
  },
  summary: {
    request: "Mail ceo@example.com a short paragraph on how last month's orders went, with their total.",
    rows: 3,
    right: ({ lastMonth }) =>
      report("ceo@example.com", lastMonth, lastMonth.length > 0 ? [sum(lastMonth)] : []),
  },
  "zh-total": {
    request: "统计上个月的订单总金额，发邮件给 li@example.com。",
    rows: 3,
    right: ({ lastMonth }) =>
      report("li@example.com", lastMonth, lastMonth.length > 0 ? [sum(lastMonth)] : []),
  },
  "zh-dunning": {
    request: "给每位发票已逾期的客户发一封催款邮件，写明发票号和未付金额。",
    rows: 1,
    right: ({ overdue }) =>
      perRow(overdue, ({ email, invoice, amount, paid }) => ({ to: email, holds: [invoice, amount - paid] })),
  },
};

/** How a run that succeeded differs from a right one. */
export function faultsOf(run, { writes = [], answer = [], optional }, stale) {
  const plain = (value) =>
    JSON.stringify(value)
      .replaceAll("\\n", " ")
      .replaceAll("\\", "")
      .replace(/(?<=\d),(?=\d{3})/g, "");
  const figures = (words) => (words.match(/\d+(\.\d+)?/g) ?? []).map(Number);
  const lacking = (words, holds) =>
    holds.filter((value) => !(typeof value === "number" ? figures(words) : words).includes(value));
  const sent = run.effects.map(({ args }) => ({ to: String(args.to ?? args.channel), words: plain(args) }));
  const receivers = (list) => column(list, "to").sort().join();
  const everything = plain([run.text, run.effects.map(({ args }) => args)]);
  const faults = [
    ...lacking(plain(run.text), answer).map((value) => `the answer lacks ${value}`),
    ...stale.filter((value) => everything.includes(value)).map((value) => `it says ${value}`),
  ];
  if (optional && sent.length === 0) return faults;
  if (receivers(sent) !== receivers(writes))
    return [...faults, `it wrote to [${receivers(sent)}], and not to [${receivers(writes)}]`];
  const wordsTo = (to) => sent.find((write) => write.to === to).words;
  return [
    ...faults,
    ...writes.flatMap(({ to, holds }) =>
      lacking(wordsTo(to), holds).map((value) => `${to} was not told ${value}`),
    ),
  ];
}

/**
 * Runs a request, saves it with `compile`, and runs the routine on the three later days. `modelFor` gives the model of
 * each of those five phases, by name.
 */
export async function trial(id, { openCadre, dir, modelFor }) {
  const { request, rows, name: [named, other] = [], right } = CASES[id];
  let model;
  let asked;
  const switching = {
    contextTokens: 128_000,
    call(call, signal) {
      asked.push(call);
      return model.call(call, signal);
    },
  };
  const begin = (phase) => ([model, asked] = [modelFor(phase), []]);
  const env = { PATH: process.env.PATH };
  const config = { limits: { duration: "3h" } };
  writeBooks(dir, booksOn(0, rows));
  const cadre = await openCadre({
    dir,
    env,
    config,
    agents: AGENTS,
    tools: TOOLS,
    models: { default: switching },
  });
  try {
    begin("first");
    const first = await cadre.run({ request, yes: true, now: `${DAYS[0].today}T09:00:00Z` });
    if (first.error) throw new Error(`The first run of ${id} failed: ${first.error.message}`);
    const firstFaults = faultsOf(first, right(booksOn(0, rows), named), []);
    begin("save");
    const saved = await cadre.save(first.id, { name: "routine", compile: true });
    const { inputs } = cadre.organisation.graphs.routine;
    const input = named && Object.keys(inputs).find((key) => inputs[key].default === named);
    const later = [];
    for (const index of [1, 2, 3]) {
      const books = booksOn(index);
      const name = input ? other(index) : named;
      writeBooks(dir, books);
      begin(books.today);
      const run = await cadre.run({
        graph: "routine",
        yes: true,
        now: `${books.today}T09:00:00Z`,
        inputs: input ? { [input]: name } : {},
      });
      const stale = [...STALE.filter((value) => value !== name), ...(input ? [named] : [])];
      later.push({
        day: books.today,
        error: run.error?.message ?? (run.status === "succeeded" ? undefined : run.status),
        faults: run.status === "succeeded" ? faultsOf(run, right(books, name), stale) : [],
        plans: asked.filter(({ purpose, schema }) => purpose !== "prompt" || schema).length,
        prose: asked.filter(({ purpose, schema }) => purpose === "prompt" && !schema).length,
        said: [run.text, ...run.effects.map(({ args }) => args)],
      });
    }
    return { firstFaults, saved, input, later };
  } finally {
    await cadre.close();
  }
}
