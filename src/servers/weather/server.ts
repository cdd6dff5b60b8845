import { z } from "zod";
import { type HttpResponse, quote, readJson, send, tryJson } from "../remote/http.js";
import { literal } from "../remote/markdown.js";
import { endpoint, required } from "../remote/settings.js";
import { addTool, type CreateServer, newServer, PassingFault } from "../server.js";

const figure = z.number().nullable().default(null);
const words = z.string().default("");

const Answer = z.object({
  location: z.object({ name: z.string(), region: words, country: words, localtime: words }),
  current: z.object({
    last_updated: words,
    condition: z.object({ text: z.string() }),
    temp_c: z.number(),
    temp_f: figure,
    feelslike_c: figure,
    humidity: figure,
    wind_kph: figure,
    wind_dir: words,
    precip_mm: figure,
    uv: figure,
  }),
});

const Fault = z.object({ error: z.object({ code: z.number(), message: z.string() }) });

const Conditions = z.object({
  place: z.string().describe("The place that the service matched"),
  region: z.string(),
  country: z.string(),
  localTime: z.string(),
  observedAt: z.string(),
  condition: z.string(),
  temperatureC: z.number(),
  temperatureF: z.number().nullable(),
  feelsLikeC: z.number().nullable(),
  humidityPercent: z.number().nullable(),
  windKph: z.number().nullable(),
  windDirection: z.string(),
  precipitationMm: z.number().nullable(),
  uvIndex: z.number().nullable(),
});
type Conditions = z.infer<typeof Conditions>;

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("weather");
  addTool(server, "current", {
    description: "The weather in a place right now. It gives no forecast.",
    input: z.object({
      place: z.string().trim().min(1).max(200).describe("A city, a postcode, or latitude,longitude"),
      language: z.string().max(10).optional().describe("Of the condition's wording, such as zh or de"),
    }),
    output: Conditions,
    annotations: { readOnlyHint: true, openWorldHint: true },
    async run({ place, language }, { signal }) {
      const key = required(env, "WEATHERAPI_KEY", "a key from weatherapi.com");
      const url = endpoint(env, "WEATHERAPI_URL", "https://api.weatherapi.com/v1", "/current.json");
      url.search = String(new URLSearchParams({ key, q: place, ...(language && { lang: language }) }));
      const response = await send({ service: "WeatherAPI", url, signal });
      if (!response.ok) throw explain(response, place, key);
      const output = toConditions(readJson(response, Answer));
      return { output, text: describe(output) };
    },
  });
  return server;
};

function explain(response: HttpResponse, place: string, key: string): Error {
  const { code, message } = tryJson(response, Fault)?.error ?? {};
  const said = quote(response, message, key);
  if (code === 1006)
    return new Error(`WeatherAPI knows no place "${place}". Try its English name, or a nearby city.`);
  if (code === 9999) return new PassingFault(`${said} Try again later.`);
  return new Error(
    [401, 403].includes(response.status) ? `${said} Check WEATHERAPI_KEY and its plan.` : said,
  );
}

function toConditions({ location, current }: z.infer<typeof Answer>): Conditions {
  return {
    place: location.name,
    region: location.region,
    country: location.country,
    localTime: location.localtime,
    observedAt: current.last_updated,
    condition: current.condition.text,
    temperatureC: current.temp_c,
    temperatureF: current.temp_f,
    feelsLikeC: current.feelslike_c,
    humidityPercent: current.humidity,
    windKph: current.wind_kph,
    windDirection: current.wind_dir,
    precipitationMm: current.precip_mm,
    uvIndex: current.uv,
  };
}

function describe(now: Conditions): string {
  const where = [...new Set([now.place, now.region, now.country])].filter(Boolean).join(", ");
  const facts = [
    `${now.condition}, ${now.temperatureC} °C`,
    now.feelsLikeC !== null && `feels like ${now.feelsLikeC} °C`,
    now.humidityPercent !== null && `humidity ${now.humidityPercent}%`,
    now.windKph !== null && `wind ${now.windKph} km/h ${now.windDirection}`,
    now.precipitationMm !== null && `precipitation ${now.precipitationMm} mm`,
    now.observedAt && `observed ${now.observedAt} local time`,
  ];
  return literal(`${where}: ${facts.filter(Boolean).join("; ")}.`);
}
