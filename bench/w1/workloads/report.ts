// Workload W1, a weekly report. It carries two tables.
import type { Member, Workload } from "../workload.js";

export const TITLE = "# Business report";
export const FILE = "report.md";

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

function reader(job: string, topic: string, read: string, analysis?: string): Member {
  return {
    job,
    tool: `read_${topic}`,
    source: { description: `Gives a week's ${topic} data.`, read, analysis },
  };
}

/** The usual number of rows gives tables of about 2,000 tokens. */
export const report = (rows = 105): Workload => ({
  request: (week) => `Write the business report for week ${week} and mail it to the board.`,
  agents: {
    director: {
      job: "Has research and operations do their parts, then communications.",
      team: ["research", "operations", "communications"],
    },
    research: {
      job: "Gets an analysis of the market and one of the news.",
      team: ["market_analyst", "news_analyst"],
    },
    operations: { job: "Gets the tables of sales and of stock.", team: ["sales_clerk", "stock_clerk"] },
    communications: {
      job: "Has the report written from research's and operations' results, then mailed.",
      team: ["writer", "mailer"],
      waits: true,
    },
    market_analyst: reader(
      "Reads the market survey and sums it up briefly.",
      "market",
      prose("Survey", 95, 0),
      prose("Market", 5, 11),
    ),
    news_analyst: reader(
      "Reads the trade news and sums it up briefly.",
      "news",
      prose("Story", 95, 3),
      prose("News", 5, 23),
    ),
    sales_clerk: reader("Returns the sales table unchanged.", "sales", table("A", rows, 613)),
    stock_clerk: reader("Returns the stock table unchanged.", "stock", table("B", rows, 389)),
    writer: {
      job: "Writes the report: the two analyses and the two tables, unchanged.",
      tool: "write_report",
      sink: {
        description: "Saves a week's report.",
        from: ["market_analyst", "news_analyst", "sales_clerk", "stock_clerk"],
        args: (parts) => ({ content: [TITLE, ...parts].join("\n\n") }),
        reply: `Saved as ${FILE}`,
      },
    },
    mailer: {
      job: "Mails the report once it is written.",
      tool: "send_email",
      waits: true,
      sink: {
        description: "Mails a file.",
        from: [],
        args: () => ({ to: "board", attachment: FILE }),
        reply: "Mail delivered",
        told: FILE,
      },
    },
  },
});
