import { z } from "zod";

/** An argument that is rendered as Markdown. Its media type tells Cadre to escape the values that it puts in. */
export const markdownInput = () => z.string().meta({ contentMediaType: "text/markdown" });

/** Matches a code block or a code span, inside which no mark has a meaning. */
export const CODE = /^```[\s\S]*?(?:^```|$(?![\s\S]))|`[^`\n]*`/;

const ESCAPE = new RegExp(`\\\\([!-/:-@[-\`{-~])|${CODE.source}`, "gm");

/** Markdown for a reader whose program does not render it: `20\*30` reads as `20*30` again. */
export const withoutEscapes = (markdown: string): string =>
  markdown.replace(ESCAPE, (match, mark?: string) => mark ?? match);
