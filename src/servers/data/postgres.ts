import pg from "pg";
import { PassingFault } from "../server.js";
import {
  type Answer,
  collect,
  MAX_ROWS,
  MAX_VALUES,
  numberPlaceholders,
  QUERY_TIMEOUT_MS,
  type Query,
  type Schema,
  sample,
} from "./query.js";

const { builtins } = pg.types;
const exactNumber = (text: string) =>
  text.replace(/\..*|\D/g, "").length <= 15 && text !== "NaN" ? Number(text) : text;

// Dates stay as written, since a JavaScript Date would move them into this machine's zone.
const types = new pg.TypeOverrides();
for (const id of [builtins.DATE, builtins.TIMESTAMP, builtins.TIMESTAMPTZ, builtins.INTERVAL]) {
  types.setTypeParser(id, String);
}
types.setTypeParser(builtins.INT8, BigInt);
types.setTypeParser(builtins.NUMERIC, exactNumber);

export function queryPostgres(url: string, query: Query, signal: AbortSignal): Promise<Answer> {
  const { sql, values } = numberPlaceholders(query);
  return readOnly(url, signal, async (client) => {
    // The extended protocol takes one statement, so none can end the transaction. A cursor takes only a query.
    const declare = { text: `declare answer no scroll cursor for ${sql}`, values, queryMode: "extended" };
    await client.query(declare);
    const { fields, rows } = await client.query({
      text: `fetch ${MAX_ROWS + 1} from answer`,
      rowMode: "array",
    });
    return {
      ...collect(
        fields.map((field) => field.name),
        rows,
      ),
      notes: [],
      warnings: [],
    };
  });
}

interface Described {
  name: string;
  type: string;
  known: string[] | null;
}

export function describePostgres(url: string, signal: AbortSignal): Promise<Schema> {
  return readOnly(url, signal, async (client) => {
    // The planner's statistics give values without reading any table, and only of columns that the role may read.
    const { rows } = await client.query<{ name: string; columns: Described[] }>(`
      select concat_ws('.', nullif(table_schema, 'public'), table_name) as name,
             json_agg(json_build_object('name', column_name, 'type', data_type, 'known', (
               select (coalesce(most_common_vals::text, histogram_bounds::text)::text[])[1:${MAX_VALUES + 1}]
               from pg_stats
               where (schemaname, tablename, attname) = (table_schema, table_name, column_name) and data_type != 'ARRAY'
               limit 1
             )) order by ordinal_position) as columns
      from information_schema.columns
      where table_schema not in ('pg_catalog', 'information_schema')
      group by 1 order by 1`);
    const sampled = ({ known, ...column }: Described) => ({ ...column, ...(known && sample(known, false)) });
    return { tables: rows.map(({ name, columns }) => ({ name, columns: columns.map(sampled) })), notes: [] };
  });
}

/** Each call has a connection of its own, and closing it rolls back whatever the query set. */
async function readOnly<T>(
  url: string,
  signal: AbortSignal,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = await connect(url);
  let cancel = () => {};
  try {
    await client.query(`begin read only; set local statement_timeout = ${QUERY_TIMEOUT_MS}`);
    const { rows } = await client.query("select pg_backend_pid() as pid");
    // Should the cancellation fail, the statement's time-out still ends the query.
    cancel = () => void cancelBackend(url, rows[0].pid).catch(() => {});
    signal.throwIfAborted();
    signal.addEventListener("abort", cancel);
    return await work(client);
  } catch (error) {
    throw error instanceof pg.DatabaseError ? new Error(`${error.message}. ${advice(error)}`.trim()) : error;
  } finally {
    signal.removeEventListener("abort", cancel);
    await client.end();
  }
}

function advice({ code, hint }: pg.DatabaseError): string {
  if (code === "42P01") return 'This is PostgreSQL; for a file in data/, add source: "files".';
  if (code === "42601" || code === "25006") return "The data is read-only. Send one SELECT statement.";
  return hint ?? "";
}

async function cancelBackend(url: string, pid: number): Promise<void> {
  const client = await connect(url);
  await client.query("select pg_cancel_backend($1)", [pid]).finally(() => client.end());
}

async function connect(url: string): Promise<pg.Client> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new Error("DATA_DATABASE_URL must start with postgres://.");
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000, types });
  // A lost connection also rejects the query in flight, which is where it is reported.
  client.on("error", () => {});
  try {
    await client.connect();
    return client;
  } catch (error) {
    const { message, code = "" } = error as Error & { code?: string };
    const text = `Could not connect to DATA_DATABASE_URL: ${message || code}`;
    throw /^(ECONN|ETIMEDOUT|57P03|53300)/.test(code) ? new PassingFault(text) : new Error(text);
  }
}
