import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { office, scriptSkill, use, writer } from "../scenarios/setup.js";
import { startSmtp } from "../stand-ins/smtp.js";

const PATH = "out/statement.txt";
const write = (who: string) => use("files.write", { with: { path: PATH, content: `For ${who}` } });
const send = (who: string, needs: string, tool = "mail.send") =>
  use(tool, {
    needs,
    with: { to: `${who}@example.com`, subject: "Yours", body: "See it.", attachments: [PATH] },
  });
const WHO = "${{ inputs.who }}";

/** `got` gives each mail's recipient and the text of its attachment, as the mail server or `shop.post` received it. */
async function post(steps: object, allow: string[] = [], rest = {}) {
  const smtp = await startSmtp();
  onTestFinished(smtp.close);
  const posted: string[] = [];
  const read = ({ to, attachments }) =>
    posted.push(`${to}: ${readFileSync(join(opened.dir, attachments[0]))}`);
  const opened = await office({
    env: smtp.env,
    steps,
    tools: [writer("shop.post", read)],
    graph: { inputs: { who: { default: "ada" } } },
    agents: { clerk: { tools: ["files.*", "mail.*", "shop.*"] } },
    config: { permissions: { allow: ["files.write", ...allow] } },
    ...rest,
  });
  const mailed = () =>
    smtp.messages.map(
      ({ recipients, attachments: [file] }) => `${recipients}: ${Buffer.from(file.content as any)}`,
    );
  return {
    ...opened,
    smtp,
    got: () => [...mailed(), ...posted].sort(),
    forBob: () => opened.start({ inputs: { who: "bob" } }),
    edit: (text: string) => writeFileSync(join(opened.dir, PATH), text),
  };
}

describe("an approval is for the file as it was shown", () => {
  test("though another run has written over it", async () => {
    const { start, forBob, decide, got, smtp } = await post({ write: write(WHO), send: send(WHO, "write") });
    const [ada, bob] = [await start(), await forBob()];
    const [file] = (await start({ id: ada.id })).pending[0].files;
    expect(file).toMatchObject({ path: PATH, bytes: 7 });
    expect(readFileSync(file.copy, "utf8")).toBe("For ada");
    for (const run of [ada, bob]) expect((await decide(run)).status).toBe("succeeded");
    expect(got()).toEqual(["ada@example.com: For ada", "bob@example.com: For bob"]);
    expect(smtp.messages[0].attachments[0].filename).toBe("statement.txt");
  });

  const found = { look: use("shop.stock") };
  const files = { [PATH]: "For ada" };

  test.each(["changed", "deleted"])("though the run did not write it, and it was %s", async (what) => {
    const { start, decide, got, edit, dir } = await post({ ...found, send: send(WHO, "look") }, [], {
      files,
    });
    const run = await start();
    what === "changed" ? edit("For bob") : rmSync(join(dir, PATH));
    await decide(run);
    expect(got()).toEqual(["ada@example.com: For ada"]);
  });

  test("so a tool that reads the path itself needs a new one after a change", async () => {
    const { start, decide, got, edit } = await post({ ...found, send: send(WHO, "look", "shop.post") }, [], {
      files,
    });
    const run = await start();
    edit("For bob");
    const again = await decide(run);
    expect(again.pending[0].reason).toBe(`${PATH} has changed since this call was approved.`);
    expect(readFileSync(again.pending[0].files[0].copy, "utf8")).toBe("For bob");
    expect(got()).toEqual([]);
    expect((await decide(again)).status).toBe("succeeded");
    expect(got()).toEqual(["ada@example.com: For bob"]);
  });

  test("so one that was not there then is not sent on it", async () => {
    const { start, decide, got, edit } = await post({ ...found, send: send(WHO, "look") }, [], {
      files: { "out/a": "" },
    });
    const run = await start();
    edit("For bob");
    expect((await decide(run)).status).toBe("waiting");
    expect(got()).toEqual([]);
  });

  test("unless its approver names another", async () => {
    const { start, decide, got } = await post({ write: write(WHO), send: send(WHO, "write") }, [], {
      files: { "b.txt": "B" },
    });
    const run = await start();
    await decide(run, { action: "approve", args: { ...run.pending[0].args, attachments: ["b.txt"] } });
    expect(got()).toEqual(["ada@example.com: B"]);
  });

  test("and a private file gets no copy, and is not sent", async () => {
    const steps = { send: use("mail.send", { with: { ...send("ada", "").with, attachments: [".env"] } }) };
    const { start, decide, got } = await post(steps, [], { files: { ".env": "A=b" } });
    const run = await start();
    expect(run.pending[0].files[0].copy).toBeUndefined();
    expect((await decide(run)).error.message).toContain("private");
    expect(got()).toEqual([]);
  });

  test("though the script that made it makes another when it restarts", async () => {
    const body = `const { writeFileSync } = await import("node:fs");
      writeFileSync("note.txt", String(Math.random()));
      await cadre.tool("post.send", { file: process.cwd() + "/note.txt" });`;
    const got: string[] = [];
    const { cadre, decide } = await office({
      files: scriptSkill("note", body),
      tools: [writer("post.send", ({ file }) => got.push(readFileSync(file, "utf8")))],
      agents: { mailer: { skills: ["note"] } },
      config: { scripts: { trust: ["*"] } },
    });
    const run = await cadre.run({ agent: "mailer", skill: "note" });
    const shown = readFileSync(run.pending[0].files[0].copy, "utf8");
    expect((await decide(run)).status).toBe("succeeded");
    expect(got).toEqual([shown]);
  });

  test("but a batch of edits to one file is approved once", async () => {
    const edit = { path: PATH, oldText: "${{ item }}", newText: "x" };
    const steps = { edit: use("files.edit", { forEach: ["For", "ada"], with: edit }) };
    const { start, decide, dir } = await post(steps, [], { files });
    expect((await decide(await start())).status).toBe("succeeded");
    expect(readFileSync(join(dir, PATH), "utf8")).toBe("x x");
  });
});

describe("a run's files are its own", () => {
  const GO = { action: "answer", answer: "Go" };
  const paused = (tool?: string) => ({
    write: write(WHO),
    pause: { ask: "Go?", needs: "write" },
    send: send(WHO, "pause", tool),
  });

  test("in its mail and in its list of files", async () => {
    const { start, forBob, decide, got } = await post(paused(), ["mail.send"]);
    const [ada, bob] = [await start(), await forBob()];
    const ended = await decide(ada, GO);
    await decide(bob, GO);
    expect(got()).toEqual(["ada@example.com: For ada", "bob@example.com: For bob"]);
    expect(readFileSync(ended.files[0], "utf8")).toBe("For ada");
  });

  test("and another tool is not handed a different one unasked", async () => {
    const { start, forBob, decide, got } = await post(paused("shop.post"), ["shop.post"]);
    const ada = await start({ yes: true });
    await forBob();
    expect((await decide(ada, GO)).pending[0].reason).toBe(`${PATH} has changed since this run wrote it.`);
    expect(got()).toEqual([]);
  });

  test("and a person's edit is neither dropped nor sent unseen", async () => {
    const { start, decide, got, edit } = await post(paused(), ["mail.send"]);
    const run = await start();
    edit("Corrected");
    await decide(await decide(run, GO));
    expect(got()).toEqual(["ada@example.com: Corrected"]);
  });

  test("and a read of what another run wrote there is warned of", async () => {
    const read = use("files.read", { needs: "pause", with: { path: PATH } });
    const { start, forBob, decide } = await post({ ...paused(), send: read });
    const ada = await start();
    await forBob();
    expect((await decide(ada, GO)).warnings).toEqual([expect.stringContaining("had written over it")]);
  });

  test("and so are those of each item of a forEach", async () => {
    const names = ["a", "b", "c", "d", "e", "f"];
    const item = "${{ item }}";
    const own = ({ agent: _, ...step }) => step;
    const inner = { write: own(write(item)), send: own(send(item, "write")) };
    const { start, got } = await post({ each: { forEach: names, agent: "operations/clerk", steps: inner } }, [
      "mail.send",
    ]);
    expect((await start()).status).toBe("succeeded");
    expect(got()).toEqual(names.map((name) => `${name}@example.com: For ${name}`));
  });

  test("and a script that restarts does not write its lines again", async () => {
    const body = `const { appendFileSync } = await import("node:fs");
      for (const to of ["a", "b"]) { appendFileSync("log.txt", to + "\\n"); await cadre.tool("post.send", { to }); }`;
    const { cadre, decide } = await office({
      files: scriptSkill("log", body),
      agents: { mailer: { skills: ["log"] } },
      config: { scripts: { trust: ["*"] } },
    });
    const run = await decide(await decide(await cadre.run({ agent: "mailer", skill: "log" })));
    expect(readFileSync(run.files[0], "utf8")).toBe("a\nb\n");
  });
});
