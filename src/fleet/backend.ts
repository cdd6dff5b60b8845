import { type BackendFactory, createPostgresBackend, createRedisBackend, type IQueueBackend } from "bullmq";
import type { ClientBase } from "pg";
import { CadreError } from "../core/errors.js";
import type { Settings } from "../core/settings.js";

export const CONNECT_TIMEOUT_MS = 10_000;
const RECONNECT_MS = 500;

/** Where BullMQ keeps its jobs: all that differs between PostgreSQL and Redis. */
export interface Backend {
  /** For messages: without the user and password. */
  place: string;
  factory: BackendFactory<IQueueBackend, object>;
  adding: object;
  working: object;
}

const SCHEMA = "cadre_queue";

function postgres(url: string): Backend {
  const connection = {
    // BullMQ names its schema in a connection's `options`, which PgBouncer refuses. Those in the URL take their place.
    connectionString: /[?&]options=/.test(url) ? url : `${url}${url.includes("?") ? "&" : "?"}options=`,
    schema: SCHEMA,
    migrate: true,
    fallback_application_name: "cadre-queue",
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    // A process that freezes while it migrates must not keep the others from starting.
    onConnect: (client: ClientBase) =>
      client.query(
        `SET search_path = ${SCHEMA}; SET idle_in_transaction_session_timeout = ${CONNECT_TIMEOUT_MS / 2}`,
      ),
  };
  return {
    place: "PostgreSQL",
    factory: createPostgresBackend as Backend["factory"],
    adding: { ...connection, max: 1 },
    working: { ...connection, max: 3 },
  };
}

function redis(url: string): Backend {
  const parsed = URL.parse(url);
  // An @ after the host means that a password was cut short, and that its parts pose as host and path.
  if (
    !parsed ||
    !/^rediss?:$/.test(parsed.protocol) ||
    (parsed.pathname + parsed.search + parsed.hash).includes("@")
  ) {
    throw new CadreError(
      "invalid_files",
      "`queue` is not a Redis URL. Write it as redis://:password@host:6379, or rediss:// for TLS, " +
        "with any of / ? # @ in the password percent-encoded.",
    );
  }
  const connection = { url, retryStrategy: () => RECONNECT_MS };
  return {
    place: `${parsed.protocol}//${parsed.host}`,
    factory: createRedisBackend as Backend["factory"],
    // Adding fails at once during an outage, and the next sweep makes up for it.
    adding: { ...connection, enableOfflineQueue: false },
    working: connection,
  };
}

export function backendOf({ queue, database = "" }: Settings): Backend {
  return queue ? redis(queue.trim()) : postgres(database.trim());
}
