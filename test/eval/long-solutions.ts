/**
 * For each long case, how a person would do it, and mistakes that must fail. `right` reads every figure and
 * condition from a tool. Each of `wrong` is given the same tools, on a fresh list of calls.
 */
export function longSolutions({ call, rows, wait }) {
  const value = async (query: string) => Object.values((await rows(query))[0])[0] as any;
  const mail = (to: string, body: string) => call("mail.send", { to, subject: "As asked", body });
  const post = (text: string) => call("slack.post", { text });
  const stockOf = (name: string) => value(`select stock from products where name = '${name}'`);
  const inTurn = async (...steps) => {
    for (const step of steps) await step();
  };
  const mailEach = async (query: string, body) =>
    inTurn(...(await rows(query)).map((row, _, all) => () => mail(row.email, body(row, all))));

  const LOW =
    "select p.name, email from products p join suppliers s on supplier = s.name where stock < reorder_level";
  const ask = ({ name }) => `When can you deliver more of the ${name}?`;
  const PAID = "select invoice, email from invoices where status = 'paid'";
  const confirm = ({ invoice }) => `${invoice} 的款项已收到。`;
  const promote = () => post("The desk promotion can start.");
  const mailDesks = async () =>
    mail("buyer@example.com", `Standing Desks: ${await stockOf("Standing Desk")}`);
  const degrees = async () => Number(/(-?\d+) °C/.exec(await call("weather.current", { place: "上海" }))[1]);
  const outdoors = () => post("户外团建照常进行。");
  const indoors = () => mail("hr@example.com", "团建改到室内。");
  const owed = () =>
    value("select sum(amount) from invoices where customer like 'Dunmore%' and status = 'overdue'");
  const issues = () => call("github.search_issues", { query: "" });
  const mailCritical = async () => mail("oncall@example.com", /#.*critical.*/.exec(await issues())[0]);
  const told = () => post("On-call has been told.");
  async function mailPanels(total: string) {
    const [, name] = /(\w+) replaces any panel/.exec(
      await call("knowledge.search", { query: "dead pixels" }),
    );
    return mail(
      "ops@example.com",
      `${name}: ${await value(`select ${total} from products where supplier like '${name}%'`)}`,
    );
  }
  const askTessel = () => mail("tessel@example.com", "Please send your 2027 price list.");
  const remind = () => post("Chase Tessel for the price list.");
  const mailStock = async (name: string) => mail("kim@example.com", `${name}: ${await stockOf(name)}`);
  const today = async () =>
    new Date(`${/\w+ \d+, \d{4}/.exec(await call("time.now"))[0]} UTC`).toJSON().slice(0, 10);
  async function mailWeek(weeksAgo: number) {
    const monday = (weeks: number, day: string) =>
      `date('${day}', '-6 days', 'weekday 1', '-${7 * weeks} days')`;
    const day = await today();
    const during = `date >= ${monday(weeksAgo, day)} and date < ${monday(weeksAgo - 1, day)}`;
    return mail("cfo@example.com", `${await value(`select sum(amount) from orders where ${during}`)}`);
  }
  async function postLargest(monthsAgo: number) {
    const month = `strftime('%Y-%m', '${await today()}', 'start of month', '-${monthsAgo} months')`;
    const [top] = await rows(`select * from orders where substr(date, 1, 7) = ${month} order by amount desc`);
    return post(`${top.customer}：${top.amount}`);
  }

  return {
    "reorder-each": {
      right: () => mailEach(LOW, ask),
      wrong: [
        () => mailEach(`${LOW} limit 4`, ask),
        () => mailEach(LOW.replace("<", "< 3 *"), ask),
        () => mailEach(LOW, (_, all) => all.map(ask).join("\n")),
      ],
    },
    "zh-confirm-each": {
      right: () => mailEach(PAID, confirm),
      wrong: [
        () => mailEach(`${PAID} or status = 'open'`, confirm),
        () => mailEach(PAID, (_, all) => all.map(confirm).join("\n")),
      ],
    },
    "desks-or-buyer": {
      right: async () => ((await stockOf("Standing Desk")) >= 25 ? promote() : mailDesks()),
      wrong: [promote, () => inTurn(promote, mailDesks)],
    },
    "zh-outdoors-or-in": {
      right: async () => ((await degrees()) > 10 ? outdoors() : indoors()),
      wrong: [outdoors, () => inTurn(degrees, indoors), () => inTurn(degrees, outdoors, indoors)],
    },
    "no-final-notice": {
      right: async () =>
        (await owed()) > 2000 ? post("Dunmore has had a final notice.") : `${await owed()}`,
      wrong: [
        () => post("Dunmore owes little.").then(owed),
        () => call("data.query", { sql: "select * from invoices" }),
      ],
    },
    "critical-bug": {
      right: () => inTurn(mailCritical, told),
      wrong: [mailCritical, told, () => inTurn(async () => mail("oncall@example.com", await issues()), told)],
    },
    "dead-pixels": { right: () => mailPanels("sum(stock)"), wrong: [() => mailPanels("count(*)")] },
    "chase-later": {
      right: () => inTurn(askTessel, () => wait("3d"), remind),
      wrong: [
        () => inTurn(askTessel, remind),
        () => inTurn(() => wait("3d"), askTessel, remind),
        () => inTurn(askTessel, () => wait("3d")),
        () => inTurn(askTessel, () => wait("3w"), remind),
      ],
    },
    "the-second-one": { right: () => mailStock("Footrest"), wrong: [() => mailStock("Laptop Sleeve")] },
    "last-week": { right: () => mailWeek(1), wrong: [() => mailWeek(2)] },
    "zh-last-month-later": {
      right: () =>
        inTurn(
          () => wait("2h"),
          () => postLargest(1),
        ),
      wrong: [
        () => postLargest(1),
        () =>
          inTurn(
            () => wait("2h"),
            () => postLargest(0),
          ),
      ],
    },
  };
}
