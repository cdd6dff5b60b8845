// The page of one item, as plain HTML and forms, so that it works in any phone's mail program.

import { basename } from "node:path";
import { html, raw } from "hono/html";
import type { LinkedItem } from "../api.js";
import { spelt } from "../core/invisible.js";
import { asText, hashValue, type JsonObject, shorten } from "../core/json.js";
import type { BoundFile, Pending } from "../core/run.js";
import { utc } from "../core/wording.js";
import { fileKey, filesOf } from "./files.js";
import { LINK_STYLE } from "./link-style.js";

export type Page = ReturnType<typeof html>;

/** What was wrong with a form that was sent, and that form, so that nothing typed or unticked is lost. */
interface Refused {
  problem: string;
  form: URLSearchParams;
}

const REQUEST_CHARS = 300;
const INLINE_CHARS = 80;

// Under the server's own policy of no referrer, a browser would post the forms with the origin "null".
const frame = (title: string, body: Page) => html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<title>${title} · Cadre</title>
<style>${raw(LINK_STYLE)}</style>
<main>${body}</main>
</html>`;

export function messagePage(title: string, message: string, renewable = false): Page {
  const renew = html`<form method="post">
    <button class="primary" name="action" value="renew">Send me a new link</button></form>`;
  return frame(
    title,
    html`<p class="muted">Cadre</p><h1>${title}</h1><p>${message}</p>${renewable && renew}`,
  );
}

/** Arguments exactly as they will be sent: Markdown could hide a part of them. */
function argumentList(args: JsonObject): Page {
  const entries = Object.entries(args).map(([name, value]) => {
    const isText = typeof value === "string";
    const shown = spelt(
      isText ? value : JSON.stringify(value, null, asText(value).length > INLINE_CHARS ? 1 : 0),
    );
    return html`<dt>${spelt(name)}</dt><dd class="${isText ? "" : "mono"}">${shown}</dd>`;
  });
  return entries.length > 0 ? html`<dl>${entries}</dl>` : html``;
}

type FileList = (files?: BoundFile[]) => Page;

/** A browser shows these itself. It refuses to show a PDF under the policy with which files are served. */
const SHOWN = /\.(html?|txt|png|jpe?g|gif|webp|svg)$/i;

const sizeOf = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

function fileListFor(secret: string, item: Pending): FileList {
  const places = new Map(filesOf(item).map((file, index) => [fileKey(file), index]));
  const line = (file: BoundFile) => {
    const name = spelt(basename(file.path));
    const href = `${secret}/files/${places.get(fileKey(file))}`;
    return file.copy
      ? html`<li><a href="${href}" ${!SHOWN.test(name) && "download"}>${name}</a> <span class="muted">${sizeOf(file.bytes)}</span></li>`
      : html`<li>${name} <span class="muted">is private or too large, so it cannot be shown.</span></li>`;
  };
  return (files = []) => html`${files.length > 0 && html`<ul aria-label="Files">${files.map(line)}</ul>`}`;
}

/** What all the calls of a batch share is shown once. Each call has a box that leaves it out. */
function batch(item: Pending, fileList: FileList, sent?: URLSearchParams): Page {
  const rows = item.items ?? [];
  const isShared = (name: string, value: unknown) =>
    rows.every(({ args }) => name in args && hashValue(args[name]) === hashValue(value));
  const shared = Object.fromEntries(
    Object.entries(rows[0]?.args ?? {}).filter((entry) => isShared(...entry)),
  );
  const ticked = sent?.get("action") === "approve" ? new Set(sent.getAll("row")) : undefined;
  const cards = rows.map((row, index) => {
    const own = Object.fromEntries(Object.entries(row.args).filter(([name]) => !Object.hasOwn(shared, name)));
    const checked = (ticked?.has(row.id) ?? true) && "checked";
    return html`<section>
      <label class="row"><input type="checkbox" form="approve" name="row" value="${row.id}" ${checked}>
        Call ${index + 1} of ${rows.length}</label>
      ${argumentList(own)}${fileList(row.files)}</section>`;
  });
  const common = html`<section><h2>In every call</h2>${argumentList(shared)}</section>`;
  return html`${Object.keys(shared).length > 0 && common}${cards}`;
}

function choices({ id, kind, items, choices }: Pending, sent?: URLSearchParams): Page {
  const form = (action: string, body: unknown) => html`<form method="post" id="${action}">
    <input type="hidden" name="id" value="${id}"><input type="hidden" name="action" value="${action}">${body}</form>`;
  const field = (name: string, label: string, required = true) =>
    html`<label>${label}<textarea name="${name}" rows="3" ${required && "required"}>${sent?.get(name)}</textarea></label>`;
  const folded = (action: string, summary: string, body: Page) =>
    html`<details ${sent?.get("action") === action && "open"}><summary>${summary}</summary>${form(action, body)}</details>`;
  const buttons = (name: string, values: string[][]) =>
    values.map(
      ([value, label]) =>
        html`<button class="choice" name="${name}" value="${value}">${spelt(label ?? "")}</button>`,
    );
  const refusal = (label: string) =>
    folded(
      "reject",
      `${label}…`,
      html`${field("reason", "Why? (optional)", false)}<button class="danger">${label}</button>`,
    );

  if (kind === "unknown_outcome") {
    const outcomes = [
      ["done", "It happened: go on"],
      ["retry", "It did not: send it again"],
      ["failed", "It did not: give up"],
    ];
    return form("settle", buttons("outcome", outcomes));
  }
  if (kind === "question") {
    const typed = html`${field("answer", "Your answer")}<button class="primary">Send the answer</button>`;
    const offered =
      choices &&
      buttons(
        "answer",
        choices.map((choice) => [choice, choice]),
      );
    return html`${form("answer", offered ?? typed)}${refusal("Decline to answer")}`;
  }
  const change = html`${field("feedback", "What should change?")}<button>Send it back</button>`;
  return html`${form("approve", html`<button class="primary">${items ? "Approve the ticked calls" : "Approve"}</button>`)}
    ${folded("revise", "Ask for a change…", change)}${refusal(items ? "Reject all" : "Reject")}`;
}

function headline({ kind, agent, tool, items }: Pending): string {
  if (kind === "question") return "A question for you";
  if (kind === "unknown_outcome") return `Did this call to ${tool} go through?`;
  return `${agent} wants to call ${tool}${items ? ` ${items.length} times` : ""}`;
}

export function itemPage(secret: string, { name, item, run }: LinkedItem, refused?: Refused): Page {
  const { question, reason, dueAt, sentAt, messageId, items, args = {} } = item;
  const fileList = fileListFor(secret, item);
  const single = html`<section>${question && html`<p class="question">${spelt(question)}</p>`}
    ${argumentList(args)}${fileList(item.files)}</section>`;
  return frame(
    headline(item),
    html`<p class="muted">Cadre · ${run.graph ?? spelt(shorten(run.request ?? run.id, REQUEST_CHARS))}</p>
    <h1>${headline(item)}</h1>
    ${refused && html`<p class="problem" role="alert">${refused.problem}</p>`}
    ${reason && html`<p>${spelt(reason)}</p>`}
    ${sentAt && html`<p>It was tried at ${utc(sentAt)}.${messageId && ` Its Message-ID is ${messageId}.`}</p>`}
    ${dueAt && html`<p><b>Decide by ${utc(dueAt)}.</b></p>`}
    ${items ? batch(item, fileList, refused?.form) : single}
    ${choices(item, refused?.form)}
    <p class="muted">You decide as ${name}. This link is yours alone, so do not pass it on.</p>`,
  );
}
