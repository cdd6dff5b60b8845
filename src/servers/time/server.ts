import dayjs from "dayjs";
import utc from "dayjs/plugin/utc.js";
import { z } from "zod";
import { checkedLocale } from "../formats.js";
import { addTool, type CreateServer, newServer } from "../server.js";

dayjs.extend(utc);

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("time");
  addTool(server, "now", {
    description: "The current date and time, in a time zone and a format.",
    input: z.object({
      timezone: z.string().trim().optional().describe("Such as Asia/Shanghai. Default: the user's own"),
      format: z.string().max(200).optional().describe("A pattern such as YYYY-MM-DD HH:mm:ss"),
      locale: z.string().default("en").describe("Such as zh-CN, for the weekday and the default format"),
    }),
    output: z.object({
      formatted: z.string(),
      iso: z.string(),
      date: z.string(),
      time: z.string(),
      weekday: z.string(),
      timezone: z.string(),
      unix: z.int().describe("Seconds since 1970"),
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    run({ timezone, format, locale }) {
      const now = new Date();
      const timeZone =
        timezone || env.TZ?.replace(/^:.*/, "") || new Intl.DateTimeFormat().resolvedOptions().timeZone;
      const offset = offsetAt(now, timeZone);
      const inWords = (options: Intl.DateTimeFormatOptions) =>
        now.toLocaleString(checkedLocale(locale), { timeZone, ...options });
      const iso = byPattern(now, offset, "YYYY-MM-DD[T]HH:mm:ssZ");
      const formatted = format
        ? byPattern(now, offset, format)
        : inWords({ dateStyle: "full", timeStyle: "long" });
      const output = {
        formatted,
        iso,
        date: iso.slice(0, 10),
        time: iso.slice(11, 19),
        weekday: inWords({ weekday: "long" }),
        timezone: timeZone,
        unix: Math.floor(now.getTime() / 1000),
      };
      return { output, text: formatted };
    },
  });
  return server;
};

/** The zone's distance from UTC at that moment, as `+05:30`. */
function offsetAt(moment: Date, timeZone: string): string {
  try {
    const text = moment.toLocaleString("en", { timeZone, timeZoneName: "longOffset" });
    return /GMT([+-]\d\d:\d\d)/.exec(text)?.[1] ?? "+00:00";
  } catch {
    throw new Error(
      `There is no time zone "${timeZone}". Use a name such as Europe/Berlin, Asia/Shanghai or UTC.`,
    );
  }
}

function byPattern(moment: Date, offset: string, pattern: string): string {
  if (/%[a-z]|yy/i.test(pattern.replace(/\[[^\]]*\]|Y/g, " "))) {
    throw new Error(`Write the format with YYYY, MM, DD, HH, mm and ss, and other letters in [brackets].`);
  }
  // The wall clock is formatted as if it were UTC, so that this machine's own clock changes play no part.
  const ahead = -Date.parse(`1970-01-01T00:00:00${offset}`);
  const zones: Record<string, string> = { Z: `[${offset}]`, ZZ: `[${offset.replace(":", "")}]` };
  const withZone = pattern.replace(/\[[^\]]*\]|ZZ?/g, (token) => zones[token] ?? token);
  return dayjs.utc(moment.getTime() + ahead).format(withZone);
}
