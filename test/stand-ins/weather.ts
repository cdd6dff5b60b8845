import { startService } from "./service.js";

const KEY = "weather-test-key";
const refuse = (status: number, code: number, message: string) => ({
  status,
  body: { error: { code, message } },
});

const MILD = {
  last_updated: "2026-03-02 09:00",
  temp_c: 12,
  temp_f: 53.6,
  feelslike_c: 10.5,
  condition: { text: "Partly cloudy", icon: "//cdn.example.com/116.png", code: 1003 },
  is_day: 1,
  wind_kph: 14.4,
  wind_dir: "NW",
  gust_kph: 20.2,
  humidity: 61,
  cloud: 50,
  precip_mm: 0,
  pressure_mb: 1016,
  vis_km: 10,
  uv: 2,
};

/** WeatherAPI's current conditions, for the places given: each overrides fields of a mild day. */
export async function startWeather(places: Record<string, Partial<typeof MILD>> = { Berlin: {}, 北京: {} }) {
  const service = await startService(({ url }) => {
    const [key, q] = [url.searchParams.get("key"), url.searchParams.get("q")];
    if (url.pathname !== "/v1/current.json") return refuse(400, 1005, "API request url is invalid");
    if (!key) return refuse(401, 1002, "API key not provided.");
    if (key !== KEY) return refuse(401, 2006, "API key provided is invalid");
    if (!q) return refuse(400, 1003, "Parameter 'q' not provided.");
    const name = Object.keys(places).find((place) => place.toLowerCase() === q.toLowerCase());
    if (!name) return refuse(400, 1006, "No matching location found.");
    const location = { name, region: "", country: "Testland", lat: 1, lon: 2, tz_id: "UTC" };
    return {
      body: {
        location: { ...location, localtime: "2026-03-02 9:10" },
        current: { ...MILD, ...places[name] },
      },
    };
  });
  return { ...service, env: { WEATHERAPI_KEY: KEY, WEATHERAPI_URL: `${service.url}/v1` } };
}
