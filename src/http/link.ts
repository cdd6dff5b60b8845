import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Cadre } from "../api.js";
import { wrongCall } from "../core/calls.js";
import { CadreError, errorCodes, isCadreError } from "../core/errors.js";
import { LINK_PATH } from "../core/people.js";
import { type Decision, decisionSchema, type Pending } from "../core/run.js";
import { sendFileOf } from "./files.js";
import { smallBodiesOnly } from "./guards.js";
import { itemPage, messagePage, type Page } from "./link-page.js";
import { LINK_POLICY } from "./policies.js";
import { checked } from "./route.js";

/** The decision that a form stands for. `item` is what the page showed, or else the decision is refused anyway. */
function decisionIn(form: URLSearchParams, { items = [] }: Pending): Decision {
  const action = form.get("action");
  const text = (name: string) => form.get(name)?.replaceAll("\r\n", "\n").trim() || undefined;
  if (action === "approve") {
    const ticked = new Set(form.getAll("row"));
    const except = items.flatMap(({ id }, index) => (ticked.has(id) ? [] : index + 1));
    if (items.length > 0 && except.length === items.length)
      throw wrongCall("Tick at least one call, or reject them all.");
    return { action, except };
  }
  if (action === "reject") return { action, reason: text("reason") };
  if (action === "revise") return { action, feedback: text("feedback") ?? "" };
  if (action === "settle") return checked(decisionSchema, { action, outcome: text("outcome") });
  if (action === "answer" && text("answer")) return { action, answer: text("answer") ?? "" };
  throw wrongCall(action === "answer" ? "Give an answer." : "Choose what to do with one of the buttons.");
}

const CONFIRMATIONS: Record<Decision["action"], [string, string]> = {
  approve: ["Approved", "The run goes on."],
  reject: ["Rejected", "It will not go ahead."],
  revise: [
    "Change asked for",
    "Nothing has been done yet. You will get a new link when the new draft is ready.",
  ],
  answer: ["Answer recorded", "The run goes on."],
  settle: ["Recorded", "The run goes on."],
};

const send = (context: Context, page: Page, status: ContentfulStatusCode = 200) =>
  context.html(page, status, { "Content-Security-Policy": LINK_POLICY });

/**
 * The page that a person's link opens. The link is its only credential, and opens one item. A GET changes nothing,
 * since mail scanners and chat programs fetch every link that they see.
 */
export function linkPages(cadre: Cadre, report: (error: unknown) => void): Hono {
  const path = `${LINK_PATH}:secret` as const;
  const pages = new Hono();
  pages.use(`${LINK_PATH}*`, smallBodiesOnly(), (context, next) => {
    context.header("Cache-Control", "no-store");
    context.header("X-Robots-Tag", "noindex");
    return next();
  });

  pages.get(path, async (context) => {
    const secret = context.req.param("secret");
    return send(context, itemPage(secret, await cadre.people.openLink(secret)));
  });

  pages.get(`${path}/files/:index`, async (context) => {
    const { item } = await cadre.people.openLink(context.req.param("secret"));
    return sendFileOf(context, item, context.req.param("index"));
  });

  pages.post(path, async (context) => {
    const secret = context.req.param("secret");
    const form = new URLSearchParams(await context.req.text());
    if (form.get("action") === "renew") {
      await cadre.people.renewLink(secret);
      return send(context, messagePage("A new link is on its way", "It goes where this one went."));
    }
    const opened = await cadre.people.openLink(secret);
    try {
      if (form.get("id") !== opened.item.id)
        throw new CadreError("conflict", "This has changed since you opened it. Look at it again.");
      const decision = decisionIn(form, opened.item);
      await cadre.decide(opened.item.id, decision, { link: secret });
      const [title, next] = CONFIRMATIONS[decision.action];
      return send(context, messagePage(title, `${next} This is recorded in the name of ${opened.name}.`));
    } catch (error) {
      if (!isCadreError(error)) throw error;
      const page = itemPage(secret, await cadre.people.openLink(secret), { problem: error.message, form });
      return send(context, page, errorCodes[error.code].http);
    }
  });

  pages.onError((error, context) => {
    if (!isCadreError(error) || errorCodes[error.code].http >= 500) {
      report(error);
      return send(context, messagePage("The server failed", "Open the link again in a moment."), 500);
    }
    const page = messagePage("Nothing to decide here", error.message, error.code === "link_expired");
    return send(context, page, errorCodes[error.code].http);
  });
  return pages;
}
