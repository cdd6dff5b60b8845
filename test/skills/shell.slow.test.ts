import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sandboxWorks } from "../../src/servers/sandbox.js";
import { call, company, plan } from "../company.js";
import { agent } from "../org/folder.js";
import { textOf } from "../scenarios/setup.js";
import { bash, maker, skillWith } from "./maker.js";

const contents = ({ files }) => files.map((file) => [basename(file), readFileSync(file, "utf8")]);
const HOLDS = "tools: [Read, Write, Bash]\nskills: [make]";

describe.skipIf(!sandboxWorks())("an agent with Bash (needs bubblewrap)", () => {
  test("runs a skill's script as its text says, on the user's input, and the file becomes the run's", async () => {
    const script = "import sys, words\nopen(sys.argv[2], 'w').write(words.loud(open(sys.argv[1]).read()))";
    const { cadre, dir, results } = await maker(
      [
        bash("python3 scripts/make.py 'data/my notes.txt' out.txt"),
        bash(
          "cd data && python ~/.claude/skills/make/scripts/make.py ../out.txt /tmp/again.txt && ../scripts/hi.sh",
        ),
        call("files.read", { path: "/tmp/again.txt" }),
        call("files.read", { path: "references/guide.md" }),
        bash("cat README.md; echo warned > /dev/stderr; exit 3"),
      ],
      {
        "data/my notes.txt": "hello",
        "README.md": "the user's",
        ...skillWith("make", {
          "scripts/make.py": script,
          "scripts/words.py": "def loud(text): return text.upper() + '!'",
          "scripts/hi.sh": "#!/bin/sh\r\necho hi\r\n",
          "references/guide.md": "A guide.",
          "README.md": "the skill's",
        }),
      },
      HOLDS,
    );
    const run = await cadre.run("Make it.");
    expect(run).toMatchObject({ status: "succeeded", effects: [] });
    expect(contents(run)).toEqual([
      ["out.txt", "HELLO!"],
      ["again.txt", "HELLO!!"],
    ]);
    expect(results().slice(1)).toEqual(
      ["Exit status 0\nhi", "HELLO!!", "A guide.", "Exit status 3\nthe user's\nwarned"].map((text) =>
        expect.stringContaining(text),
      ),
    );
    expect(existsSync(join(dir, "out.txt"))).toBe(false);
  });

  test("keeps only the last version of a file, and none that it removed or did not change", async () => {
    const { cadre } = await maker(
      [
        bash("echo 1 > a.txt; echo x > scratch; ln -s a.txt link"),
        bash("echo 2 >> a.txt; rm scratch; touch theirs.txt"),
        bash("test ! -e scratch && echo gone > b.txt"),
      ],
      { "theirs.txt": "same" },
    );
    expect(contents(await cadre.run("Go."))).toEqual([
      ["a.txt", "1\n2\n"],
      ["b.txt", "gone\n"],
    ]);
  });

  test("finds the folders that it made and left empty, until it removes them", async () => {
    const { cadre, results } = await maker([
      bash("mkdir -p out/pages /tmp/work spare"),
      bash("echo 1 > out/pages/1.txt && echo 2 > /mnt/user-data/outputs/2.txt && rmdir spare /tmp/work"),
      bash("rm out/pages/1.txt && mkdir spare"),
      bash("test -d out/pages -a ! -e /tmp/work && whoami"),
    ]);
    expect(contents(await cadre.run("Go."))).toEqual([["2.txt", "2\n"]]);
    expect(results()).toEqual(
      ["", "", "", "\nagent"].map((text) => expect.stringContaining(`Exit status 0${text}`)),
    );
  });

  test("finds an attachment by its name and its path, and looks at an image that it has made", async () => {
    const stored = (request) => /\.cadre\S+in\.bin/.exec(textOf(request))[0];
    const { cadre, model, results } = await maker([
      (request) => bash(`cmp in.bin ${stored(request)} && cp in.bin page.png`),
      call("files.read", { path: "page.png" }),
    ]);
    const data = Buffer.from("89504e470d0a1a0a00000000", "hex").toString("base64");
    await cadre.run({ request: "Go.", attachments: [{ name: "in.bin", data }] });
    expect(results()[0]).toContain("Exit status 0");
    expect(model.requests.at(-1).messages.at(-1).images).toMatchObject([{ mediaType: "image/png" }]);
  });

  test("finds the latest of two steps' versions of a file, after a wait too", async () => {
    const sh = (command: string, needs?: string) => ({
      agent: "maker",
      tool: "files.run",
      with: { command },
      needs,
    });
    const steps = {
      write: sh("echo draft > a.txt"),
      amend: sh("echo final > a.txt", "write"),
      pause: { needs: "amend", ask: "Go on?" },
      read: sh("cat a.txt", "pause"),
    };
    const graph = JSON.stringify({ steps, output: "${{ steps.read.output.stdout }}" });
    const { cadre } = await maker([], { "graphs/job.yaml": graph });
    const { id, pending } = await cadre.run({ graph: "job" });
    await cadre.decide(pending[0].id, { action: "answer", answer: "yes" });
    expect((await cadre.resume(id)).output).toBe("final\n");
  });

  test("changes the user's own file only through the gate, and the workspace outlasts the wait", async () => {
    const stored = (request) => /Files: (\S+)/.exec(request.messages.map(({ text }) => text).join("\n"))[1];
    const { cadre, reopen, dir, results } = await maker(
      [
        bash("sed -i s/old/new/ data/a.csv; rm data/b.csv"),
        (request) => call("files.write", { path: "data/a.csv", from: stored(request) }),
        bash("cat data/a.csv data/b.csv"),
      ],
      { "data/a.csv": "old", "data/b.csv": "kept" },
    );
    const run = await cadre.run("Go.");
    expect(results()[0]).toMatch(
      /Only this run's copy of data\/a.csv has changed.*data\/b.csv cannot be removed/s,
    );
    expect([run.pending[0].tool, readFileSync(join(dir, "data/a.csv"), "utf8")]).toEqual([
      "files.write",
      "old",
    ]);
    const later = await reopen();
    await later.decide(run.pending[0].id, { action: "approve" });
    expect((await later.resume(run.id)).status).toBe("succeeded");
    expect([readFileSync(join(dir, "data/a.csv"), "utf8"), results()[2]]).toEqual([
      "new",
      expect.stringContaining("newkept"),
    ]);
  });

  test("has no secret and no network until they are granted, and then a command asks first", async () => {
    const site = createServer((_request, response) => response.end("reached")).listen(0, "127.0.0.1");
    onTestFinished(() => void site.close());
    await new Promise((resolve) => site.once("listening", resolve));
    const url = `http://127.0.0.1:${(site.address() as any).port}`;
    const turns = [
      bash(
        `cat .env; echo "key=$SHOP_KEY, other=$OTHER."; node -e 'fetch("${url}").then((r) => r.text(), () => "offline").then(console.log)'`,
      ),
    ];
    const files = { ".env": "SHOP_KEY=sh0p-s3cret-value\nOTHER=plain" };
    const closed = await maker(turns, files);
    await closed.cadre.run("Go.");
    expect(closed.results()[0]).toMatch(/key=, other=\.\noffline.*\.env: No such file/s);

    const grants = "scripts: { grants: { maker: { network: true, variables: [SHOP_KEY] } } }";
    const open = await maker(turns, { ...files, "cadre.yaml": grants });
    const run = await open.cadre.run("Go.");
    expect(run.pending).toMatchObject([{ kind: "approval", tool: "files.run" }]);
    await open.cadre.decide(run.pending[0].id, { action: "approve" });
    await open.cadre.resume(run.id);
    expect(open.results()[0]).toContain("key=[secret], other=.\nreached");
  });

  test.each([
    ["timeout: 1s", "sleep 600", "it ran for 1 s"],
    [
      "memoryMb: 40",
      `for n in 1 2 3; do python3 -c 'import time; a = b"x" * 20_000_000; time.sleep(600)' & done; wait`,
      "over 40 MB of memory",
    ],
    ["diskMb: 2", "head -c 3000000 /dev/zero > big", "filled its 2 MB of disk"],
    ["diskMb: 2", "truncate -s 5M sparse", "may leave 2000 files and 2 MB"],
  ])("is stopped at %s, and keeps nothing of that command", async (limit, command, reason) => {
    const { cadre, results } = await maker([bash(`echo half > half.txt; ${command}`)], {
      "cadre.yaml": `scripts: { ${limit} }`,
    });
    expect((await cadre.run("Go.")).files).toEqual([]);
    expect(results()[0]).toContain(reason);
  });

  test("writes and edits a script of the run's own with the files tools, and runs it", async () => {
    const path = "/tmp/cadre-scratch.py";
    const { cadre, results } = await maker([
      call("files.write", { path, content: "print('one')" }),
      call("files.edit", { path, oldText: "one", newText: "two" }),
      bash(`python3 ${path}`),
    ]);
    const run = await cadre.run({ request: "Go.", yes: true });
    expect([contents(run), existsSync(path)]).toEqual([[["cadre-scratch.py", "print('two')"]], false]);
    expect(results()[2]).toContain("Exit status 0\ntwo");
  });

  test("reads the git history once that is granted, without the repository's settings", async () => {
    const files = { "a.txt": "old\n", "cadre.yaml": "scripts: { grants: { maker: { git: true } } }" };
    const { cadre, dir, results } = await maker([bash("git diff; git remote -v")], files);
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
        cwd: dir,
        stdio: "pipe",
      });
    for (const args of [
      "init",
      "add a.txt",
      "commit -m first",
      "remote add origin https://example.com/private",
    ])
      git(...args.split(" "));
    writeFileSync(join(dir, "a.txt"), "new\n");
    await cadre.run("Go.");
    expect(results()[0]).toMatch(/-old\n\+new\n$/);
  });

  test("does not wait for what a command left in the background", async () => {
    const { cadre, results } = await maker([bash("sleep 600 & echo started")]);
    await cadre.run("Go.");
    expect(results()[0]).toContain("Exit status 0\nstarted");
  });

  test("reads a folder that is too large to copy, and is told why it cannot write there", async () => {
    const { cadre, dir, results } = await maker([bash("wc -c < big/a.bin; cat big/.env; touch big/b")], {
      "big/.env": "HIDDEN=1",
    });
    writeFileSync(join(dir, "big/a.bin"), "");
    truncateSync(join(dir, "big/a.bin"), 70 * 2 ** 20);
    await cadre.run("Go.");
    expect(results()[0]).toMatch(/73400320.*too large to copy, and so are read-only: big/s);
    expect(results()[0]).not.toContain("HIDDEN");
  });

  test("keeps to FILES_COMMANDS where that is set", async () => {
    const { cadre, results } = await maker(
      [bash("ls"), bash("python3 scripts/make.py $HOME")],
      skillWith("make", { "scripts/make.py": "import sys; open('out', 'w').write(sys.argv[1])" }),
      HOLDS,
      { env: { FILES_COMMANDS: "python3" } },
    );
    expect(contents(await cadre.run("Go."))).toEqual([["out", "$HOME"]]);
    expect(results()[0]).toContain("not allowed");
  });

  test("gives each row of a forEach its own file of one name, and a rerun the files of the steps that it keeps", async () => {
    const sh = (command: string, rest = {}) => ({
      agent: "maker",
      tool: "files.run",
      with: { command },
      ...rest,
    });
    const steps = {
      rows: {
        forEach: ["a", "b"],
        agent: "maker",
        steps: {
          write: { tool: "files.run", with: { command: "echo ${{ item }} > row.txt" } },
          read: { needs: "write", tool: "files.run", with: { command: "cat row.txt" } },
        },
        output: "${{ steps.read.output.stdout }}",
      },
      first: sh("echo kept > first.txt"),
      second: sh("cat first.txt", { needs: "first" }),
    };
    const output = { rows: "${{ steps.rows.output }}", second: "${{ steps.second.output.stdout }}" };
    const { cadre } = await maker([], { "graphs/job.yaml": JSON.stringify({ steps, output }) });
    const run = await cadre.run({ graph: "job" });
    expect(run.output).toEqual({ rows: ["a\n", "b\n"], second: "kept\n" });
    expect((await cadre.resume((await cadre.rerun(run.id, { from: "second" })).id)).output).toEqual(
      run.output,
    );
  });

  test("has done a step that must change something when it has made a file, which another agent can mail", async () => {
    const attach = (request) => /\S*workspace\S*out\.txt/.exec(request.messages.at(-1).text)[0];
    const { cadre } = await company(
      {
        lead: [
          plan([
            { id: "make", agent: "maker", task: "Make it.", effects: "required" },
            { agent: "mailer", task: "Mail it.", needs: ["make"] },
          ]),
        ],
        maker: [bash("echo made > out.txt"), { text: "Made." }],
        mailer: [
          (request) =>
            call("mail.send", {
              to: "a@example.com",
              subject: "S",
              body: "B",
              attachments: [attach(request)],
            }),
          { text: "Sent." },
        ],
      },
      {
        agents: [],
        files: {
          "agents/lead.md": agent("team: [maker, mailer]"),
          "agents/mailer.md": agent("tools: [mail.send]"),
          ".claude/agents/maker.md": agent("tools: Bash"),
        },
      },
    );
    const run = await cadre.run({ request: "Make it and mail it.", yes: true });
    expect(run, run.error?.message).toMatchObject({
      status: "succeeded",
      effects: [{ tool: "mail.send", status: "done" }],
    });
  });

  test("an agent that holds files.run by that name has the same few commands as ever", async () => {
    const { cadre, results } = await maker([bash("touch a")], {}, "tools: [files.run]");
    await cadre.run("Go.");
    expect(results()[0]).toContain("not allowed");
  });
});
