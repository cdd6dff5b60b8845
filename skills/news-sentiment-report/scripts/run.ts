import { readFileSync } from "node:fs";

interface Cadre {
  tool<Output>(name: string, args: object): Promise<Output>;
  prompt<Output>(text: string, schema: object): Promise<Output>;
}

interface Inputs {
  keyword: string;
  to: string;
  period: string;
  language: string;
}

interface Article {
  title: string;
  source: string;
  snippet: string;
  url: string;
}

const SENTIMENTS = ["positive", "neutral", "negative"] as const;

interface Judgement {
  articles: Record<string, { reason: string; sentiment: (typeof SENTIMENTS)[number] }>;
  summary: string;
  risks: string[];
}

const TEXT = { type: "string" };

const bundled = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const bullets = (lines: string[]) => lines.map((line) => `- ${line}`).join("\n");
const object = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** The schema has a key for each article's number, so that a reply can neither skip nor invent one. */
function judge(cadre: Cadre, keyword: string, articles: Article[], language: string) {
  const verdict = object({ reason: TEXT, sentiment: { type: "string", enum: SENTIMENTS } });
  const listed = articles.map(({ title, snippet }, index) => `${index + 1}. ${title}: ${snippet}`);
  return cadre.prompt<Judgement>(
    `${bundled("references/rubric.md")}\nWrite in ${language}. The subject: ${keyword}\n\n${listed.join("\n")}`,
    object({
      articles: object(Object.fromEntries(articles.map((_, index) => [index + 1, verdict]))),
      summary: TEXT,
      risks: { type: "array", items: TEXT },
    }),
  );
}

export default async function run({ keyword, to, period, language }: Inputs, cadre: Cadre) {
  const say = JSON.parse(bundled("assets/words.json"))[language];
  const title = say.title + keyword;
  const { articles, failures = [] } = await cadre.tool<{ articles: Article[]; failures?: string[] }>(
    "news.search",
    { query: keyword, period, language: say.search, limit: 10 },
  );
  const unread = failures.map((why) => `${say.unread}: ${why}`);
  if (articles.length === 0) return [`# ${title}`, say.none, ...unread].join("\n\n");

  const judgement = await judge(cadre, keyword, articles, say.language);
  const judged = articles.map((article, index) => ({ ...article, ...judgement.articles[index + 1] }));
  const figures = SENTIMENTS.map((kind) => [
    say[kind],
    judged.filter(({ sentiment }) => sentiment === kind).length,
  ]);
  const risks = bullets(judgement.risks) || say.noRisks;
  const rows = judged.map((row) => [row.title, row.source, say[row.sentiment], row.reason, row.url]);
  const report = await cadre.tool<{ html: string }>("report.write", {
    title,
    figures,
    sections: [
      { heading: say.summary, body: judgement.summary },
      { heading: say.risks, body: risks },
      {
        heading: say.articles,
        body: [say.caveat, ...unread].join("\n\n"),
        table: { columns: say.columns, rows },
      },
    ],
  });

  const counts = figures.map((figure) => figure.join(": ")).join(" · ");
  const digest = [counts, judgement.summary, `## ${say.risks}`, risks, ...unread].join("\n\n");
  const answer = `# ${title}\n\n${digest}\n\n${report.html}`;
  if (!to.trim()) return answer;
  const mail = { to, subject: title, body: `${digest}\n\n${say.attached}`, attachments: [report.html] };
  const { sent, accepted } = await cadre.tool<{ sent: boolean; accepted: string[] }>("mail.send", mail);
  return `${answer}\n\n${sent ? say.sent + accepted.join(", ") : say.saved}`;
}
