import { X } from "lucide-preact";
import { useWindowValue } from "../hooks.js";
import { Notice } from "./page.js";

const INFO_MS = 6000;

interface Message {
  text: string;
  tone: "error" | "info";
}

let messages: Message[] = [];

function show(next: Message[]): void {
  messages = next;
  dispatchEvent(new Event("cadre:messages"));
}

const dismiss = (message: Message) => show(messages.filter((each) => each !== message));

/** Says something at the foot of whichever page is open. An error stays until it is dismissed. */
export function announce(text: string, tone: Message["tone"] = "info"): void {
  const message = { text, tone };
  show([...messages.filter((each) => each.text !== text), message]);
  if (tone === "info") setTimeout(() => dismiss(message), INFO_MS);
}

export function Messages() {
  return (
    <div class="messages">
      {useWindowValue("cadre:messages", () => messages).map((message) => (
        <div key={message.text}>
          <Notice tone={message.tone}>{message.text}</Notice>
          <button type="button" class="quiet" aria-label="Dismiss" onClick={() => dismiss(message)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
