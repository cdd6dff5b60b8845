import { Download, FileText } from "lucide-preact";
import { useState } from "preact/hooks";
import { request } from "../api.js";
import { useLoaded } from "../hooks.js";
import { ActionButton } from "./action.js";
import { Dialog } from "./dialog.js";
import { LongList } from "./list.js";
import { When } from "./page.js";
import { ResultView } from "./value.js";

/** They stand above the result, which hundreds of them would push out of sight. */
const FILES_AT_FIRST = 4;
const READABLE = /\.(html?|md|txt|csv|json|eml)$/i;

export interface OpenableFile {
  name: string;
  /** Where the API has it, if it does. */
  at?: string;
  note?: string;
}

interface File {
  name: string;
  at: string;
}

async function download({ name, at }: File): Promise<void> {
  // Without its type, the copy cannot be opened as a page of the console's origin.
  const bytes = new Blob([await (await request(at)).blob()], { type: "application/octet-stream" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(bytes),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function FileButtons({ files }: { files: OpenableFile[] }) {
  const [open, setOpen] = useState<File>();
  if (files.length === 0) return null;
  return (
    <>
      <LongList items={files} class="buttons files" first={FILES_AT_FIRST}>
        {({ name, at, note }) => {
          const readable = READABLE.test(name);
          return (
            <li key={at ?? name}>
              <ActionButton
                class="file"
                label={name}
                disabled={!at}
                act={() => at && (readable ? setOpen : download)({ name, at })}
              >
                {readable || !at ? <FileText /> : <Download />} <span class="clip">{name}</span>
                {note && <small>{note}</small>}
              </ActionButton>
            </li>
          );
        }}
      </LongList>
      {open && (
        <Dialog
          large
          title={open.name}
          onClose={() => setOpen(undefined)}
          tools={
            <ActionButton act={() => download(open)}>
              <Download /> Download
            </ActionButton>
          }
        >
          <Contents {...open} />
        </Dialog>
      )}
    </>
  );
}

function Contents({ name, at }: File) {
  const loaded = useLoaded(at, { read: async () => (await request(at)).text() });
  return (
    <When loaded={loaded}>
      {(text) => {
        if (/\.html?$/i.test(name)) return <SandboxedPage html={text} />;
        return /\.md$/i.test(name) ? <ResultView output={text} text={text} /> : <pre>{text}</pre>;
      }}
    </When>
  );
}

/**
 * A `srcdoc` page inherits the policy of the page around it, and the console's forbids inline styles.
 * So frame.html stands between: its policy allows styles alone, and it holds the sandbox.
 */
function SandboxedPage({ html }: { html: string }) {
  function fill(frame: Document | null) {
    const sandbox = frame?.querySelector("iframe");
    if (!sandbox || !frame?.defaultView) return;
    const page = new frame.defaultView.DOMParser().parseFromString(html, "text/html");
    // No policy covers `<link rel="preconnect">`, here or in a frame within.
    for (const element of page.querySelectorAll("link, iframe, template, noscript")) element.remove();
    sandbox.srcdoc = `<base target="_blank">${page.documentElement.outerHTML}`;
  }
  return (
    <iframe title="File" src="frame.html" onLoad={(event) => fill(event.currentTarget.contentDocument)} />
  );
}
