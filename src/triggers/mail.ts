import type { FetchMessageObject, ImapFlow } from "imapflow";
import { toMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import { hashValue } from "../core/json.js";
import type { Graph } from "../core/organisation.js";
import { fits } from "../core/rule-values.js";
import type { Env } from "../core/settings.js";
import { KEPT_DAYS, MAIL_FOLDERS } from "../core/signals.js";
import { MAIL_REPLY } from "../core/waits-in.js";
import type { Engine } from "../runs/engine.js";
import { signal } from "../runs/signal.js";
import { findMails, openFolder, openMailbox } from "../servers/mail/imap.js";
import { HEADING, type Heading, headingOf, readMail } from "../servers/mail/received.js";
import { receive } from "./events.js";

const DEFAULT_INTERVAL_MS = 10_000;
const LONGEST_PAUSE_MS = 300_000;
const MAILS_AT_ONCE = 200;
const DAY_MS = 86_400_000;

/** The Message-ID that the mail server gives what it sends. */
const OUR_ID = /<[0-9a-f]{32}@[^\s<>]{1,255}>/g;
/** Out-of-office notes and bounces. Were they to start runs, two programs could answer each other for ever. */
const AUTOMATIC =
  /^(auto-submitted:\s*auto-replied|x-auto(reply|respond):|precedence:\s*auto_reply|content-type:\s*multipart\/report)/im;
const HEADERS = [
  "references",
  "auto-submitted",
  "x-autoreply",
  "x-autorespond",
  "precedence",
  "content-type",
];

/** How far a folder has been read. Mails are numbered, and the numbers hold for as long as `validity` does. */
type Cursor = {
  mailbox: string;
  validity: string;
  /** Every mail up to this number has been dealt with. */
  through: number;
  /** Earlier mails were there before the folder was watched. They may be replies, but start no run. */
  firstNew: number;
  /** Every mail that had arrived by this time has been dealt with. */
  readAt: number;
};

const folderOf = ({ triggers }: Graph) => triggers?.mail?.folder?.replace(/^inbox$/i, "INBOX") ?? "INBOX";

function wants({ triggers }: Graph, { from, subject }: Heading): boolean {
  const { from: senders = ["*"], subject: words = "" } = triggers?.mail ?? {};
  const sender = senders.some((pattern) => fits(pattern.toLowerCase(), from.toLowerCase()));
  return sender && subject.toLowerCase().includes(words.toLowerCase());
}

/** Reads new mail, ends the waits for replies, and starts the graphs that watch for mail. It changes no mail. */
export class MailWatcher {
  private readonly engine: Engine;
  private readonly report: (message: string) => void;
  private readonly stopping: AbortSignal;
  private connection: { env: Env; client: ImapFlow } | undefined;
  private pauseMs = 0;
  private lookedAt = 0;
  private fault: unknown;

  constructor(engine: Engine, report: MailWatcher["report"], stopping: AbortSignal) {
    this.engine = engine;
    this.report = report;
    this.stopping = stopping;
  }

  /** Looks if it is time to. A fault lengthens the pause, since providers lock an account that keeps failing to log in. */
  async look(): Promise<void> {
    if (performance.now() - this.lookedAt >= this.pauseMs) {
      const { env } = this.engine.company.setup.settings;
      const interval = toMs(env.IMAP_INTERVAL ?? "") || DEFAULT_INTERVAL_MS;
      this.fault = await this.readFolders(env).catch((error) => error);
      this.pauseMs = Math.max(interval, this.fault ? Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS) : 0);
      this.lookedAt = performance.now();
    }
    if (this.fault && !this.stopping.aborted)
      throw new Error(`No mail is being read. ${messageOf(this.fault)}`);
  }

  private async readFolders(env: Env): Promise<unknown> {
    if (this.connection?.env !== env || !this.connection.client.usable) {
      this.connection?.client.close();
      this.connection = undefined;
      this.connection = { env, client: await openMailbox(env, this.stopping) };
    }
    const graphs = Object.values(this.engine.company.setup.organisation.graphs).filter(
      (graph) => graph.triggers?.mail,
    );
    let fault: unknown;
    for (const folder of new Set(["INBOX", ...graphs.map(folderOf)])) {
      const watching = graphs.filter((graph) => folderOf(graph) === folder);
      await this.readFolder(this.connection.client, folder, watching).catch((error) => (fault ??= error));
    }
    return fault;
  }

  private async cursorOf(client: ImapFlow, folder: string): Promise<Cursor> {
    const { store, company } = this.engine;
    const { IMAP_HOST, IMAP_USER } = company.setup.settings.env;
    const mailbox = hashValue([IMAP_HOST, IMAP_USER], 12);
    const validity = String((await openFolder(client, folder)).uidValidity);
    const stored = (await store.documents.get(MAIL_FOLDERS, folder)) as Cursor | undefined;
    if (stored?.mailbox === mailbox && stored.validity === validity) return stored;
    const next = ((await findMails(client, { uid: "*" })).at(-1) ?? 0) + 1;
    const firstSince = async (time: number) =>
      (await findMails(client, { since: new Date(time) }))[0] ?? next;
    // A server that numbers its mails anew is read again from the day before it was last read.
    const firstNew = stored?.mailbox === mailbox ? await firstSince(stored.readAt - DAY_MS) : next;
    const through = Math.min(firstNew, await firstSince(Date.now() - KEPT_DAYS * DAY_MS)) - 1;
    const fresh = { mailbox, validity, through, firstNew, readAt: stored?.readAt ?? 0 };
    return (await store.documents.swap(MAIL_FOLDERS, folder, stored, fresh))
      ? fresh
      : this.cursorOf(client, folder);
  }

  /** Dealing with a mail twice is harmless, so the cursor moves afterwards, and several servers need no lock. */
  private async readFolder(client: ImapFlow, folder: string, graphs: Graph[]): Promise<void> {
    const { documents } = this.engine.store;
    const readAt = Date.now();
    const cursor = await this.cursorOf(client, folder);
    // A range that ends in * always holds the newest mail.
    const uids = (await findMails(client, { uid: `${cursor.through + 1}:*` })).filter(
      (uid) => uid > cursor.through,
    );
    for (let start = 0; start < uids.length; start += MAILS_AT_ONCE) {
      const some = uids.slice(start, start + MAILS_AT_ONCE);
      for (const message of await client.fetchAll(some, { ...HEADING, headers: HEADERS }, { uid: true }))
        await this.take(client, message, message.uid >= cursor.firstNew ? graphs : []);
      if (!client.usable) throw new Error("The connection to the mailbox was lost.");
      cursor.through = some.at(-1) ?? cursor.through;
      await documents.put(MAIL_FOLDERS, folder, cursor);
    }
    await documents.put(MAIL_FOLDERS, folder, { ...cursor, readAt });
  }

  private async take(client: ImapFlow, message: FetchMessageObject, graphs: Graph[]): Promise<void> {
    const { dir, env } = this.engine.company.setup.settings;
    const heading = headingOf(message);
    const { messageId, from, subject, date } = heading;
    const headers = message.headers?.toString() ?? "";
    const sender = (env.SMTP_FROM || env.SMTP_USER || "").toLowerCase();
    if (AUTOMATIC.test(headers) || (messageId.match(OUR_ID) && sender.includes(from.toLowerCase()))) return;
    const answered = `${headers} ${message.envelope?.inReplyTo}`.match(OUR_ID)?.at(-1);
    const wanting = graphs.filter((graph) => wants(graph, heading));
    if (!answered && wanting.length === 0) return;
    const mail = await readMail(client, dir, message);
    const id = hashValue([messageId || [date, mail.text], from, subject]);
    if (answered) {
      const reply = { event: MAIL_REPLY, key: answered, data: mail, id };
      // A reply that a run was waiting for is that run's, and starts no other.
      if ((await signal(this.engine, reply, Date.parse(date))).runs.length > 0) return;
    }
    for (const graph of wanting) {
      const summary = `${from}: ${subject}`;
      const { error } = await receive(this.engine, { graph, kind: "mail", id, summary, event: mail });
      if (error) this.report(`The mail from ${summary} did not start ${graph.name}. ${error}`);
    }
  }
}
