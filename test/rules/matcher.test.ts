import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { domainToASCII } from "node:url";
import fc from "fast-check";
import MailComposer from "nodemailer/lib/mail-composer";
import { describe, expect, onTestFinished, test } from "vitest";
import { rule } from "../../src/core/permissions.js";
import { createServer as files } from "../../src/servers/files/server.js";
import { parseAddresses } from "../../src/servers/mail/addresses.js";
import { withScheme } from "../../src/servers/web/address.js";
import { folder } from "../org/folder.js";
import { connect } from "../servers/connect.js";

const on = (conditions) => [{ tool: "t", with: conditions }];
const verdict = (layer, args, dir?: string) => rule([layer], "t", args, dir)?.verdict;
const SEEDED = { seed: 14, numRuns: 600 };

const MAIL = { allow: on({ to: "*@ours.example" }), deny: on({ to: "*@rival.example" }) };
const [OURS, RIVAL, OTHER] = ["wang@ours.example", "li@rival.example", "bo@other.example"];

describe("addresses", () => {
  test.each([
    [{ to: `${RIVAL}，${OURS}` }, "deny"],
    [{ to: `${OTHER}、${OURS}` }, undefined],
    [{ to: `${OTHER}|${OURS}` }, undefined],
    [{ to: `王 <${OURS}>；b@ours.example` }, "allow"],
    [{ to: `everyone, ${OURS}` }, undefined],
    [{ to: "li@ｒival.example" }, "deny"],
    [{ to: "li@rival.example." }, "deny"],
    [{ to: OURS, cc: RIVAL }, "deny"],
    [{ to: OURS, cc: OTHER }, undefined],
    [{ to: OURS, cc: "all-staff" }, undefined],
    [{ to: OURS, cc: ["b@ours.example"], bcc: [] }, "allow"],
    [{ to: OURS, cc: "" }, "allow"],
    [{ to: OURS, bccRecipients: [{ emailAddress: { name: "Li", address: RIVAL } }] }, "deny"],
    [{ to: OURS, options: { alsoNotify: OTHER } }, undefined],
    [{ to: [{ name: "Wang", email: OURS }] }, "allow"],
    [{ to: JSON.stringify([OURS]) }, "allow"],
    [{ to: OURS, To: RIVAL }, "deny"],
    [{ to: OURS, from: OTHER, subject: RIVAL, body: `Ask ${RIVAL}.` }, "allow"],
    [{ to: OURS, attachments: ["logo@2x.png"], inReplyTo: "<1@other.example>" }, "allow"],
  ])("%j: %s", (args, expected) => expect(verdict(MAIL, args)).toBe(expected));

  test("a field that the rule names is judged by its own pattern, and a list gives several", () => {
    const args = { to: OURS, cc: OTHER };
    expect(verdict({ allow: on({ to: "*@ours.example", cc: "*@other.example" }) }, args)).toBe("allow");
    expect(verdict({ allow: on({ to: ["*@ours.example", "*@other.example"] }) }, args)).toBe("allow");
  });

  test("a rule against copies, or on the sender, says nothing of the recipient", () => {
    expect(verdict({ deny: on({ bcc: "*@*" }) }, { to: OURS })).toBeUndefined();
    expect(verdict({ allow: on({ from: "*@ours.example" }) }, { from: OURS, to: OTHER })).toBe("allow");
  });

  test("a pattern with no @ still judges each address", () => {
    expect(verdict({ allow: on({ to: "*ours.example" }) }, { to: `${OTHER}, ${OURS}` })).toBeUndefined();
  });

  test("agree with the envelope that the mail server would make", () => {
    const domain = fc.constantFrom(
      ...["ours.example", "ours.example", "OURS.example", "ours.example", "rival.example", "ｒival.example"],
      ...["RIVAL.example", "ri\u00adval.example", "other.example", "ours.example.other.example"],
    );
    const address = fc.tuple(fc.constantFrom("a", "b.c", "d+e", "王", "o'f"), domain).map((p) => p.join("@"));
    const forms = [
      "$",
      "$",
      "$",
      "Al <$>",
      '"Wu, Al" <$>',
      "$ (Al)",
      "<$>",
      "Team: $;",
      `"${OURS}" <$>`,
      "(x)$",
    ];
    const mailbox = fc.tuple(address, fc.constantFrom(...forms)).map(([a, form]) => form.replace("$", a));
    const between = fc.constantFrom(",", ", ", ";", "，", "；", "、", " ", "\u3000", "|");
    const line = fc
      .tuple(fc.array(mailbox, { minLength: 1, maxLength: 3 }), between)
      .map(([m, s]) => m.join(s));
    const field = fc.oneof(line, fc.array(line, { maxLength: 2 }));
    const seen = { allow: 0, deny: 0 };
    const property = fc.property(fc.record({ to: field, cc: field }, { requiredKeys: ["to"] }), (mail) => {
      let envelope: string[];
      try {
        const fields = { to: parseAddresses(mail.to, "to"), cc: parseAddresses(mail.cc ?? [], "cc") };
        envelope = new MailComposer(fields).compile().getEnvelope().to;
      } catch {
        return;
      }
      const domains = envelope.map((each) => domainToASCII(each.split("@")[1]));
      const ruled = verdict(MAIL, mail);
      if (ruled) seen[ruled]++;
      expect(ruled === "deny").toBe(domains.includes("rival.example"));
      const allOurs = mail.to.length > 0 && domains.every((each) => each === "ours.example");
      expect(ruled === "allow").toBe(allOurs);
    });
    fc.assert(property, SEEDED);
    expect(Math.min(seen.allow, seen.deny)).toBeGreaterThan(20);
  });
});

describe("nested fields", () => {
  const layer = {
    allow: on({ "message.to": "*@ours.example" }),
    deny: on({ "message.to": "*@rival.example" }),
  };
  test.each([
    [{ message: { to: RIVAL } }, "deny"],
    [{ message: { to: OURS } }, "allow"],
    [{ message: { to: OURS, cc: OTHER } }, undefined],
    [{ message: [{ to: OURS }, { to: RIVAL }] }, "deny"],
    [{ message: [{ to: OURS }, {}] }, undefined],
    [{ message: JSON.stringify({ to: RIVAL }) }, "deny"],
    [{ "message.to": RIVAL }, "deny"],
  ])("%j: %s", (args, expected) => expect(verdict(layer, args)).toBe(expected));
});

describe("paths", () => {
  const FILES = { allow: on({ path: "out/*" }), deny: on({ path: "./data/*" }) };
  function workspace() {
    const dir = folder({ "data/keep": "", "out/keep": "", "other/keep": "" });
    symlinkSync("../data", join(dir, "out/link"));
    symlinkSync("../other", join(dir, "out/away"));
    return dir;
  }

  test.each([
    ["./data/ledger.csv", "deny"],
    ["out/../data//ledger.csv", "deny"],
    ["data\\ledger.csv", "deny"],
    ["data", "deny"],
    ["out/link/ledger.csv", "deny"],
    ["DIR/data/ledger.csv", "deny"],
    ["out/away/a", undefined],
    ["database/a", undefined],
    ["./out/a", "allow"],
    ["DIR/out/a", "allow"],
  ])("%s: %s", (path, expected) => {
    const dir = workspace();
    expect(verdict(FILES, { path: path.replace("DIR", dir) }, dir)).toBe(expected);
  });

  test.each(["data", "data/", "./data", "*/data/"])("a deny on the folder %s takes in its files", (path) => {
    const judged = (file) => verdict({ deny: on({ path }) }, { path: file }, workspace());
    expect([judged("data/2027/ledger.csv"), judged("database/a")]).toEqual(["deny", undefined]);
  });

  test("a pattern for the whole folder takes in nothing outside it", () => {
    const dir = workspace();
    for (const path of ["./*", `${dir}/*`]) {
      expect(verdict({ allow: on({ path }) }, { path: "out/a" }, dir)).toBe("allow");
      expect(verdict({ allow: on({ path }) }, { path: `${dir}-beside/a` }, dir)).toBeUndefined();
    }
  });

  test("agree with where the files server writes", async () => {
    const dir = workspace();
    const server = await connect(files, { dir });
    onTestFinished(server.close);
    const part = fc.constantFrom("data", "out", "out", "other", "link", "away", ".", "", "sub", "out/..");
    const path = fc.tuple(fc.constantFrom("", "./", `${dir}/`), fc.array(part, { maxLength: 3 })).map(
      ([start, parts]) =>
        start +
        [".", ...parts, "f.txt"]
          .join("/")
          .slice(start ? 0 : 2)
          .replace(/^\//, "./"),
    );
    const seen = { allow: 0, deny: 0 };
    const property = fc.asyncProperty(path, async (written) => {
      const ruled = verdict(FILES, { path: written }, dir);
      const { output } = await server.call("write", { path: written, content: "x" });
      if (!output) return;
      if (ruled) seen[ruled]++;
      expect(ruled === "deny").toBe(output.path.startsWith("data/"));
      expect(ruled === "allow").toBe(output.path.startsWith("out/") && !written.includes(".."));
    });
    await fc.assert(property, { ...SEEDED, numRuns: 250 });
    expect(Math.min(seen.allow, seen.deny)).toBeGreaterThan(10);
  });
});

test("URLs agree with the host that the web server would ask", () => {
  const layer = {
    allow: on({ url: "https://*.ours.example/*" }),
    deny: on({ url: "https://rival.example/*" }),
  };
  const url = fc
    .tuple(
      fc.constantFrom("https://", "https://", "", " HTTPS://", "http://", "https:\\\\"),
      fc.constantFrom("", "", "", "a.ours.example@", "rival.example:x@"),
      fc.constantFrom(
        "a.ours.example",
        "A.Ours.example",
        "rival.example",
        "ｒival.example.",
        "other.example",
      ),
      fc.constantFrom("", "", ":443", ":8443"),
      fc.constantFrom("", "/", "/a?b", "/.ours.example/", "?.ours.example/", "#.ours.example/"),
    )
    .map((parts) => parts.join(""));
  const property = fc.property(url, (written) => {
    if (!URL.canParse(withScheme(written.trim()))) return;
    const { hostname, origin } = new URL(withScheme(written.trim()));
    const ruled = verdict(layer, { url: written });
    expect(ruled === "deny").toBe(hostname.startsWith("rival.example"));
    expect(ruled === "allow").toBe(origin === "https://a.ours.example");
  });
  fc.assert(property, SEEDED);
});

test.each([
  ["*.ours.example/*", "https://a.ours.example/x", "allow"],
  ["*.ours.example/*", "https://other.example/.ours.example/x", undefined],
  ["https://ours.example/open/*", "https://ours.example/open/..%2Fclosed", undefined],
  ["https://ours.example/文档/*", "https://ours.example/文档/a", "allow"],
])("an allow for %s on %s: %s", (pattern, url, expected) => {
  expect(verdict({ allow: on({ url: pattern }) }, { url })).toBe(expected);
});
