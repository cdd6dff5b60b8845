// Workload W1, a weekly report: the roles, the request and the data, the same for every contestant.

export const JOBS = {
  director: "Has research and operations do their parts, then communications.",
  research: "Gets an analysis of the market and one of the news.",
  operations: "Gets the tables of sales and of stock.",
  communications: "Has the report written from research's and operations' results, then mailed.",
  market_analyst: "Reads the market survey and sums it up briefly.",
  news_analyst: "Reads the trade news and sums it up briefly.",
  sales_clerk: "Returns the sales table unchanged.",
  stock_clerk: "Returns the stock table unchanged.",
  writer: "Writes the report: the two analyses and the two tables, unchanged.",
  mailer: "Mails the report once it is written.",
};
export type Role = keyof typeof JOBS;
export const ROLES = Object.keys(JOBS) as Role[];

export const TEAMS: Partial<Record<Role, Role[]>> = {
  director: ["research", "operations", "communications"],
  research: ["market_analyst", "news_analyst"],
  operations: ["sales_clerk", "stock_clerk"],
  communications: ["writer", "mailer"],
};

export const TOOLS: Partial<Record<Role, string>> = {
  market_analyst: "read_market",
  news_analyst: "read_news",
  sales_clerk: "read_sales",
  stock_clerk: "read_stock",
  writer: "write_report",
  mailer: "send_email",
};

/** The employees whose work goes into the report, in the report's order. */
export const SOURCES = ["market_analyst", "news_analyst", "sales_clerk", "stock_clerk"] as const;
export type Source = (typeof SOURCES)[number];

export const isSource = (role: Role): role is Source => SOURCES.some((source) => source === role);
export const isAnalyst = (role: Role): boolean => role.endsWith("analyst");
export const rolePrompt = (role: Role): string => `You are ${role}. ${JOBS[role]}`;
export const requestFor = (week: string): string =>
  `Write the business report for week ${week} and mail it to the board.`;

export const TITLE = "# Business report";
export const FILE = "report.md";
export const WRITTEN = `Saved as ${FILE}`;
export const SENT = "Mail delivered";

/** Gives tables of about 2,000 tokens. */
export const USUAL_ROWS = 105;

const SUBJECTS = ["Orders", "Prices", "Returns", "Exports", "Rents", "Wages", "Margins"];
const TRENDS = ["climbed", "slipped", "held firm", "recovered", "stalled"];
const PLACES = ["the coast", "the capital", "small towns", "the islands", "the border", "online shops"];
const CAUSES = ["freight grew dearer", "a rival opened", "the weather turned", "credit eased"];
const GOODS = ["desk", "chair", "lamp", "shelf"];
const SHOPS = ["city", "port", "mall", "web", "park"];

const nth = (choices: string[], n: number) => choices[n % choices.length];

/** No two lines of the data are alike, so a line in a prompt can have come from one place only. */
function prose(label: string, lines: number, offset: number): string {
  return Array.from({ length: lines }, (_, line) => {
    const n = line + offset;
    const news = `${nth(SUBJECTS, n)} ${nth(TRENDS, n)} around ${nth(PLACES, n)}`;
    return `${label} ${line + 1}: ${news} over the last few days, as ${nth(CAUSES, n)}.`;
  }).join("\n");
}

function table(prefix: string, rows: number, step: number): string {
  const lines = Array.from({ length: rows }, (_, row) => {
    const cents = 100_000 + ((row * step * 97) % 900_000);
    const cells = [nth(SHOPS, row), nth(GOODS, row), 1 + ((row * step) % 480), (cents / 100).toFixed(2)];
    return `| ${prefix}-${5001 + row} | ${cells.join(" | ")} |`;
  });
  return ["| line | shop | item | count | value |", "|---|---|---|---|---|", ...lines].join("\n");
}

export interface Data {
  /** What each source's tool returns. */
  read: Record<Source, string>;
  /** What each source gives to the report. */
  part: Record<Source, string>;
  report: string;
}

export function makeData(rows = USUAL_ROWS): Data {
  const tables = { sales_clerk: table("A", rows, 613), stock_clerk: table("B", rows, 389) };
  const read = { market_analyst: prose("Survey", 95, 0), news_analyst: prose("Story", 95, 3), ...tables };
  const part = { market_analyst: prose("Market", 5, 11), news_analyst: prose("News", 5, 23), ...tables };
  return { read, part, report: [TITLE, ...SOURCES.map((source) => part[source])].join("\n\n") };
}
