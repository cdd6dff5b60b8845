import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";

export const thread = (id = "t") => ({ configurable: { thread_id: id } });

export const says = (content: string) => ({ messages: [{ role: "user", content }] });

/** A graph of one node. With a `checkpointer` of null it has none, and takes that of a graph around it. */
export const hostOf = (node, options = {}, checkpointer: any = new MemorySaver()) =>
  new StateGraph(MessagesAnnotation)
    .addNode("company", node, options)
    .addEdge(START, "company")
    .compile({ checkpointer: checkpointer ?? undefined });

export const retry = { retryPolicy: { initialInterval: 1, jitter: false, logWarning: false } };

/** The value of the one interrupt that a host has raised. */
export function raised(state) {
  if (state.__interrupt__?.length !== 1) throw new Error(`Not one interrupt: ${JSON.stringify(state)}`);
  return state.__interrupt__[0].value;
}

export const deciding = (items, decision: object = { action: "approve" }, rest = {}) =>
  new Command({ resume: { decisions: Object.fromEntries(items.map(({ id }) => [id, decision])), ...rest } });

/** A scripted mailer that mails its task once, and then says so. */
export const mailer = ({ messages }) => {
  const task = /Your task: (.*)/.exec(messages.findLast(({ role }) => role === "user").text)?.[1];
  return messages.at(-1).role === "tool"
    ? `Mailed: ${task}`
    : { calls: [{ tool: "post.send", args: { task } }] };
};

export const ALLOWED = { config: { permissions: { allow: ["post.send"] } } };

/** A read that does not return until `open` is called, or its call is stopped. */
export function gate() {
  let open: (value?: unknown) => void;
  let enter: (signal: AbortSignal) => void;
  const opened = new Promise((resolve) => (open = resolve));
  const entered = new Promise<AbortSignal>((resolve) => (enter = resolve));
  const tool = {
    name: "shop.slow",
    description: "Takes its time.",
    readOnly: true,
    async run(_args, { signal }) {
      enter(signal);
      await opened;
      return "At last.";
    },
  };
  return { tool, entered, open: () => open() };
}

/** Mails, and then makes the slow read. */
export const MAIL_THEN_READ = {
  name: "slow",
  description: "Mails, then reads.",
  steps: {
    mail: { agent: "communications/mailer", tool: "post.send", with: { to: "ann" } },
    read: { agent: "operations/clerk", tool: "shop.slow", needs: ["mail"] },
  },
};
