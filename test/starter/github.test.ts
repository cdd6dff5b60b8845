import { describe, expect, test } from "vitest";
import { call, plan } from "../company.js";
import { closing } from "../stand-ins/closing.js";
import { startGitHub } from "../stand-ins/github.js";
import { startSlack } from "../stand-ins/slack.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { approve, route, starter, succeeded } from "./starter.js";

const bugs = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ title: `Bug ${index + 1}`, labels: ["bug"] }));
const NOT_OPEN_BUGS = [
  { title: "An idea" },
  { title: "A fixed bug", labels: ["bug"], state: "closed" as const },
  { title: "A fix", labels: ["bug"], pull_request: true },
];
const FIND_BUGS = call("github.search_issues", { query: "", labels: ["bug"] });

describe("if the repository has more than ten open bugs, mail me the list", () => {
  async function services(count: number) {
    const github = await closing(startGitHub({ issues: [...bugs(count), ...NOT_OPEN_BUGS] }));
    const smtp = await closing(startSmtp());
    return { smtp, env: { ...github.env, ...smtp.env } };
  }

  test.each([10, 11])("asked in words, with %i", async (count) => {
    const { smtp, env } = await services(count);
    const decide = ({ messages }) =>
      Number(/(\d+) issues in/.exec(messages.at(-1).text)[1]) > 10
        ? plan([{ agent: "communications", task: "Mail the list.", needs: ["bugs"], effects: "required" }])
        : plan([], { output: "There are too few to mail." });
    const mail = { to: "me@example.com", subject: "Open bugs", body: "${{ inputs.bugs }}" };
    const script = {
      director: [
        plan([{ id: "bugs", agent: "operations", task: "List the open bugs." }], { next: "look" }),
        decide,
      ],
      operations: [plan([{ agent: "issue-tracker", task: "List the open bugs.", skill: "github-issues" }])],
      "issue-tracker": [FIND_BUGS, "${{ results.r1 }}"],
      ...(count > 10 && {
        communications: [plan([{ agent: "mail-clerk", task: "Mail the list to me@example.com." }])],
        "mail-clerk": [call("mail.send", mail), "Sent."],
      }),
    };
    const { cadre } = await starter({ script, env });
    const run = await cadre.run(
      "If the repository has more than ten open bugs, mail me@example.com the list.",
    );

    succeeded(count > 10 ? await approve(cadre, run) : run);
    expect(smtp.messages.map(({ text }) => text.match(/#\d+ Bug/g).length)).toEqual(count > 10 ? [11] : []);
  });

  test.each([
    [10, "en", "Open bugs in acme/shop: 10\nNo mail was sent."],
    [11, "en", "Open bugs in acme/shop: 11\nSent to me@example.com."],
    [130, "zh", "acme/shop 未解决的缺陷：130 个\nSent to me@example.com."],
  ])("as the graph bug-alert, with %i", async (count, language, output) => {
    const { smtp, env } = await services(count);
    const { cadre } = await starter({ env });
    const run = await cadre.run({ graph: "bug-alert", inputs: { to: "me@example.com", language } });

    expect(succeeded(count > 10 ? await approve(cadre, run) : run).output).toBe(output);
    const sent = { subject: output.split("\n")[0], text: expect.stringContaining(`Bug ${count}`) };
    expect(smtp.messages).toMatchObject(count > 10 ? [sent] : []);
  });
});

test("which is the most urgent bug, and is that product still in stock?", async () => {
  const urgent = { title: "HD Webcam overheats", labels: ["bug", "critical"] };
  const github = await closing(startGitHub({ issues: [...bugs(2), urgent, ...bugs(2)] }));
  const lastText = ({ messages }) => messages.at(-1).text;
  const script = {
    director: [plan([{ agent: "operations", task: "Find the most urgent bug, and its product's stock." }])],
    operations: [
      plan(
        [
          { id: "bug", agent: "issue-tracker", task: "Name the most urgent bug.", skill: "github-issues" },
          { id: "stock", agent: "stock-clerk", task: "Is that bug's product in stock?", needs: ["bug"] },
        ],
        { output: "${{ steps.bug.output }}\n\n${{ steps.stock.output }}" },
      ),
    ],
    "issue-tracker": [FIND_BUGS, (request) => /#\d+ [^(]*(?= \(.*critical)/.exec(lastText(request))[0]],
    "stock-clerk": [
      (request) => {
        const [, name] = /#\d+ (.*) overheats/.exec(lastText(request));
        return call("use_skill", { name: "stock-report", inputs: { name } });
      },
      "${{ results.r1 }}",
    ],
  };
  const { cadre } = await starter({ script, env: github.env });
  const run = succeeded(await cadre.run("Which is the most urgent bug, and is that product still in stock?"));
  expect(run.text).toMatch(/^#3 HD Webcam overheats\n.*\| WC-301 \| HD Webcam \| Peripherals \| 0 \|/s);
});

describe("summarise the newest issues and post them to Slack", () => {
  async function services(count = 12) {
    const github = await closing(startGitHub({ issues: bugs(count) }));
    const slack = await closing(startSlack());
    return { slack, env: { ...github.env, ...slack.env } };
  }
  const summarise = ({ messages }) => `Newest: ${messages.at(-1).text.match(/#\d+/g).join(" ")}`;

  test("asked in words", async () => {
    const { slack, env } = await services();
    const script = {
      director: [
        plan([
          { id: "summary", agent: "operations", task: "Summarise the three newest issues." },
          {
            agent: "communications",
            task: "Post the summary to Slack.",
            needs: ["summary"],
            effects: "required",
          },
        ]),
      ],
      operations: [plan([{ agent: "issue-tracker", task: "Summarise the three newest issues." }])],
      "issue-tracker": [call("github.list_issues", { limit: 3 }), summarise],
      communications: [plan([{ agent: "slack-clerk", task: "Post the summary." }])],
      "slack-clerk": [call("slack.post", { text: "${{ inputs.summary }}" }), "Posted."],
    };
    const { cadre } = await starter({ script, env });
    succeeded(await approve(cadre, await cadre.run("Summarise the newest issues and post them to Slack.")));
    expect(slack.messages).toEqual(["Newest: #12 #11 #10"]);
  });

  test("as the graph issues-to-slack, which posts nothing when nothing has changed", async () => {
    const { slack, env } = await services();
    const { cadre } = await starter({ script: { "slack-clerk": [summarise] }, env });
    const first = succeeded(await approve(cadre, await cadre.run({ graph: "issues-to-slack" })));
    const second = succeeded(await cadre.run({ graph: "issues-to-slack", inputs: { language: "zh" } }));
    expect(slack.messages).toEqual(["Newest: #12 #11 #10 #9 #8 #7 #6 #5 #4 #3 #2 #1"]);
    expect([first.output, second.output]).toEqual([slack.messages[0], "没有新的问题。"]);
  });

  test("as that graph, which says when there are more issues than it lists", async () => {
    const { slack, env } = await services(101);
    const { cadre } = await starter({ script: { "slack-clerk": ["Many."] }, env });
    succeeded(await approve(cadre, await cadre.run({ graph: "issues-to-slack" })));
    expect(slack.messages).toEqual([expect.stringMatching(/^Many\.\s+Over 100 issues have changed/)]);
  });
});

describe("github-issues", () => {
  async function tracker(replies) {
    const github = await closing(startGitHub({ issues: bugs(2) }));
    const script = {
      ...route("operations/issue-tracker", { skill: "github-issues" }),
      "issue-tracker": replies,
    };
    return { github, ...(await starter({ script, env: github.env })) };
  }

  test("creates an issue from its template and comments, each after approval", async () => {
    const { cadre, github, told } = await tracker([
      call("read_skill_file", { path: "assets/bug-report.md" }),
      call("github.create_issue", { title: "Dock drops the screen", labels: ["bug"] }),
      call("github.comment", { number: 1, body: "See #3." }),
      "Created #3.",
    ]);
    const created = await approve(cadre, await cadre.run("File the dock bug, and mention it on #1."));
    succeeded(await approve(cadre, created));
    expect(told("issue-tracker", 1)).toContain("## Steps to reproduce");
    expect(github.issues).toMatchObject([{ comments: ["See #3."] }, {}, { title: "Dock drops the screen" }]);
  });

  test("closes an issue only after its number is confirmed and the call approved", async () => {
    const { cadre, github, told } = await tracker([
      call("github.get_issue", { number: 2 }),
      call("user.ask", { question: 'Close #2, "Bug 2"?' }),
      call("github.close_issue", { number: 2 }),
      "Closed #2.",
    ]);
    const states = () => github.issues.map(({ state }) => state);
    const asking = await cadre.run("Close the second bug.");
    expect(told("issue-tracker")).toContain("Confirm the number first");
    expect(asking.pending).toMatchObject([{ kind: "question", question: 'Close #2, "Bug 2"?' }]);

    await cadre.decide(asking.pending[0].id, { action: "answer", answer: "yes" });
    const waiting = await cadre.resume(asking.id);
    expect(waiting.pending).toMatchObject([{ tool: "github.close_issue", args: { number: 2 } }]);
    expect(states()).toEqual(["open", "open"]);
    succeeded(await approve(cadre, waiting));
    expect(states()).toEqual(["open", "closed"]);
  });
});

describe("project-status", () => {
  test("counts every open issue, and lists the week's commits and low stock", async () => {
    const commits = [
      { message: "Fix the cart\n\nDetails." },
      { message: "Old work", date: "2020-01-01T00:00:00Z" },
    ];
    const github = await closing(startGitHub({ issues: [...bugs(120), ...NOT_OPEN_BUGS], commits }));
    const script = route("operations/issue-tracker", { skill: "project-status" });
    const { cadre, report } = await starter({ script, env: github.env });
    const run = succeeded(await cadre.run("Give me a status report."));
    expect(run.text).toContain("- Open issues: 121\n- Commits in seven days: 1\n- Low on stock: 5");
    expect(report()).toContain("Only the newest are listed.");
    expect(report()).toContain("| 120 | Bug 120 | bug |");
    expect(report()).toContain("| Fix the cart | Ada |");
    expect(report()).toContain("| WC-301 | HD Webcam | 0 | 20 |");
  });

  test("reports on an empty repository, in Chinese", async () => {
    const github = await closing(startGitHub());
    const { cadre, report } = await starter({ env: github.env });
    succeeded(await cadre.run({ graph: "project-status", inputs: { language: "zh" } }));
    expect(report()).toContain("- **未解决的问题**: 0\n- **近七天的提交**: 0");
    expect(report()).toContain("| SKU | 产品 | 库存 | 补货线 |");
  });
});
