/** It stands in the page, and avoids new CSS, since the browser inside a mail program may be old. */
export const LINK_STYLE = `
:root { color-scheme: light dark; --ground: #f6f7f9; --surface: #fff; --line: #c9ced8; --ink: #171b26;
  --muted: #5c6475; --accent: #3f51d9; --bad: #bd2431 }
@media (prefers-color-scheme: dark) {
  :root { --ground: #0e1015; --surface: #171a21; --line: #414857; --ink: #e8eaf0;
    --muted: #9ba3b4; --accent: #98a6ff; --bad: #ff8d94 }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--ground); color: var(--ink); font: 16px/1.5 system-ui, sans-serif;
  overflow-wrap: anywhere }
main, form, section { display: flex; flex-direction: column; gap: 12px }
main { max-width: 40rem; margin: auto; padding: 20px 16px 40px }
h1, h2, p, dl, dd, ul { margin: 0; padding: 0 }
h1 { font-size: 22px; line-height: 1.3 }
h2 { font-size: 16px }
section { padding: 14px; background: var(--surface); border: 1px solid var(--line); border-radius: 10px }
dt, .muted { color: var(--muted); font-size: 14px }
dd + dt { margin-top: 10px }
dd, .question { white-space: pre-wrap }
.question { font-size: 18px }
.mono { font: 14px/1.5 ui-monospace, Menlo, monospace }
ul { list-style: none }
a { display: inline-block; padding: 8px 0; color: var(--accent) }
.problem { padding: 12px; border: 1px solid var(--bad); border-radius: 10px; color: var(--bad) }
.row { display: flex; gap: 10px; align-items: center; min-height: 32px; font-weight: 600 }
input { width: 24px; height: 24px; margin: 0; accent-color: var(--accent) }
button, summary, textarea { width: 100%; min-height: 48px; padding: 11px 14px; font: inherit; color: inherit;
  background: var(--surface); border: 1px solid var(--line); border-radius: 10px }
button, summary { display: block; font-weight: 600; text-align: center; cursor: pointer }
details[open] summary { margin-bottom: 8px; background: none; border-color: transparent; color: var(--muted) }
.primary { background: var(--accent); border-color: var(--accent); color: var(--surface) }
.choice { border-color: var(--accent); color: var(--accent) }
.danger { border-color: var(--bad); color: var(--bad) }
`;
