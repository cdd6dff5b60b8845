import { AMBER, BLUE, CARD, CAUTION, GRID, INK, MUTED, NAVY } from "./palette.js";

/** Fonts are the reader's own, so that the page needs no other file. */
export const STYLE = `
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { margin: 0; background: #eef1f5; color: ${INK};
  font: 15px/1.65 Inter, -apple-system, "Segoe UI", Roboto, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; }
:lang(zh) body { line-height: 1.8; }
main { max-width: 880px; margin: 40px auto; padding: 56px 64px 64px; background: #fff; overflow-wrap: break-word;
  border-top: 6px solid ${NAVY}; box-shadow: 0 2px 16px ${NAVY}14; }
header { margin-bottom: 28px; padding-bottom: 24px; border-bottom: 1px solid #d9dfe8; }
header time { color: ${BLUE}; font-size: 13px; font-weight: 600; letter-spacing: .04em; text-transform: uppercase; }
header p { margin: 8px 0 0; color: ${MUTED}; font-size: 17px; }
h1, h2, h3, h4 { color: ${NAVY}; line-height: 1.3; break-after: avoid; }
h1 { margin: 8px 0 0; font-size: 34px; letter-spacing: -.02em; }
:lang(zh) h1 { letter-spacing: 0; }
h2 { margin: 40px 0 12px; font-size: 21px; font-weight: 650; }
h3, h4 { margin: 24px 0 8px; font-size: 16px; }
header + section > :first-child { margin-top: 0; }
p, ul, ol { margin: 12px 0; }
ul, ol { padding-left: 22px; }
li { margin: 4px 0; }
li::marker, a { color: ${BLUE}; }
strong { font-weight: 600; }
hr { margin: 32px 0; border: 0; border-top: 1px solid #d9dfe8; }
blockquote { margin: 20px 0; padding: 2px 20px; border-left: 3px solid ${AMBER}; background: ${CAUTION}; }
code { font: .9em ui-monospace, Menlo, Consolas, monospace; }
pre { padding: 14px 16px; background: #f5f7fa; white-space: pre-wrap; }
dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 0 0 28px; }
dl div { flex: 1 1 140px; padding: 14px 18px; border-radius: 6px; background: ${CARD}; }
dt { color: ${MUTED}; font-size: 13px; }
dd { margin: 0; color: ${NAVY}; font-size: 24px; font-weight: 650; line-height: 1.4; letter-spacing: -.02em; }
.scroll { overflow-x: auto; }
table { width: 100%; margin: 12px 0; border-collapse: collapse; font-size: 13.5px; line-height: 1.45; }
th, td { padding: 9px 10px; text-align: left; }
th:first-child, td:first-child { padding-left: 0; }
th:last-child, td:last-child { padding-right: 0; }
th { border-bottom: 2px solid ${NAVY}; color: ${NAVY}; font-size: 11.5px; font-weight: 650; letter-spacing: .04em;
  text-transform: uppercase; vertical-align: bottom; }
:lang(zh) th { font-size: 13px; }
td { border-bottom: 1px solid ${GRID}; vertical-align: top; white-space: pre-line; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.number + :not(.number) { padding-left: 24px; }
td.number, td.short { white-space: nowrap; }
figure { margin: 20px 0; padding: 16px; border: 1px solid ${GRID}; border-radius: 6px; }
figcaption { display: flex; flex-wrap: wrap; gap: 4px 20px; margin-bottom: 10px; font-size: 13px; font-weight: 600; }
figcaption i { display: inline-block; width: 10px; height: 10px; margin-right: 7px; border-radius: 2px; }
svg { display: block; width: 100%; }
.note, .empty { color: ${MUTED}; font-size: 13px; }
.caution { padding: 8px 14px; border-left: 3px solid ${AMBER}; background: ${CAUTION}; font-size: 13px; }
.empty { padding: 14px 18px; border-radius: 6px; background: #f5f7fa; }
figure, tr, dl { break-inside: avoid; }
@media screen and (max-width: 720px) {
  main { margin: 0; padding: 28px 18px; }
  h1 { font-size: 26px; }
  figure { padding: 0; border: 0; }
}
@page { margin: 18mm; }
@media print {
  body { background: none; font-size: 13px; }
  main { max-width: none; margin: 0; padding: 24px 0 0; box-shadow: none; }
  table { font-size: 11.5px; }
  th, td { padding: 6px; }
  td { overflow-wrap: anywhere; }
  .scroll { overflow: visible; }
}
`;
