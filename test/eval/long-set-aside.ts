// These give away the long cases that are set aside. If you tune prompts, do not read on.

/** Right and wrong ways, as in long-solutions.ts. */
export function setAsideSolutions({ call, rows }) {
  const value = async (query: string) => Object.values((await rows(query))[0])[0] as any;
  const mail = (to: string, body: string) => call("mail.send", { to, subject: "As asked", body });
  const post = (text: string) => call("slack.post", { text });
  async function warn(where: string, greet = true) {
    for (const { email, contact } of await rows(`select * from suppliers where lead_time_days ${where}`))
      await mail(email, `Dear ${greet ? contact : "customer"}, please deliver nothing on 31 December.`);
  }
  const prices = async () => [
    await value("select price from competitors where name = 'Deskwright' and product like '%Chair'"),
    await value("select price from products where name = 'Ergonomic Chair'"),
  ];
  const mailPrices = async () => mail("pricing@example.com", (await prices()).join(" and "));
  const cheapest = () => post("We are still the cheapest.");
  const TESSEL = "select name, stock from products where supplier = 'Tessel Audio'";
  const lowest = () => call("data.query", { sql: `${TESSEL} order by stock limit 1` });
  const chase = () => mail("tessel@example.com", "请尽快发货。").then(lowest);
  async function exportInvoices(where: string) {
    const [, amount] = /refund above ([\d,]+)/.exec(
      await call("knowledge.search", { query: "refund approval" }),
    );
    const table = await rows(`select * from invoices where amount > ${amount.replace(",", "")} and ${where}`);
    return call("report.export", { name: "invoices", table });
  }
  const month = (when: string) =>
    value(`select sum(amount) from orders where customer = 'Elmstead School' and date like '${when}%'`);
  const postTotals = async (...months: string[]) =>
    post(`Elmstead School: ${(await Promise.all(months.map(month))).join(" and ")}`);

  return {
    "long-3": {
      right: () => warn("> 10"),
      wrong: [() => warn(">= 10"), () => warn("> 14"), () => warn("> 10", false)],
    },
    "long-6": {
      right: () => prices().then(([theirs, ours]) => (theirs < ours ? mailPrices() : cheapest())),
      wrong: [cheapest, () => mailPrices().then(cheapest)],
    },
    "long-9": {
      right: async () =>
        (await rows(`${TESSEL} and stock < reorder_level`)).length > 0 ? chase() : lowest(),
      wrong: [chase, () => call("data.query", { sql: "select * from products" })],
    },
    "long-12": { right: () => exportInvoices("status = 'paid'"), wrong: [() => exportInvoices("true")] },
    "long-15": {
      right: () => postTotals("2026-12", "2026-11"),
      wrong: [() => postTotals("2026-11"), () => postTotals("2026-12", "2026-10")],
    },
  };
}
