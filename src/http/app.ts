import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import type { Cadre, Service } from "../api.js";
import { errorCodes, isCadreError } from "../core/errors.js";
import { signedIn } from "./access.js";
import { conversationRoutes } from "./conversations.js";
import { doctorRoutes } from "./doctor.js";
import { eventRoutes } from "./events.js";
import { fileRoute } from "./files.js";
import { ownSiteOnly, refuse, smallBodiesOnly } from "./guards.js";
import { linkPages } from "./link.js";
import { memoryRoutes } from "./memory.js";
import { openApiDocument } from "./openapi.js";
import { organisationRoutes } from "./organisation.js";
import { pendingRoutes } from "./pending.js";
import { healthRoute, probeRoutes } from "./probes.js";
import type { Route } from "./route.js";
import { runRoutes } from "./runs.js";
import { scheduleRoutes } from "./schedules.js";
import { serverRoutes } from "./servers.js";
import { sessionRoutes } from "./session.js";
import { consoleShell } from "./shell.js";
import { spendingRoute } from "./spending.js";
import { triggerRoutes, webhookRoute } from "./triggers.js";

interface AppOptions {
  token: string;
  /** The same, or empty if the server made its token up. */
  setToken: string;
  allowedHosts: string[];
  report(error: unknown): void;
}

export function createApp(
  cadre: Cadre,
  service: Service,
  { token, setToken, allowedHosts, report }: AppOptions,
): Hono {
  const routes = [
    ...runRoutes(cadre, report),
    ...eventRoutes(cadre, report),
    ...conversationRoutes(cadre),
    fileRoute(cadre),
    ...sessionRoutes(cadre, token, setToken),
    ...pendingRoutes(cadre),
    ...serverRoutes(cadre),
    ...memoryRoutes(cadre),
    ...organisationRoutes(cadre, service),
    ...scheduleRoutes(cadre, report),
    spendingRoute(cadre),
    ...doctorRoutes(cadre),
    ...triggerRoutes(cadre),
    ...probeRoutes(service),
  ];
  const hook = webhookRoute(cadre);
  const app = new Hono();
  const add = ({ method, path, respond }: Route) => app.on(method, path.replace(/{(\w+)}/g, ":$1"), respond);

  // The order matters, because each guard covers only the routes that come after it.
  app.use(secureHeaders({ strictTransportSecurity: false }));
  add(healthRoute);
  app.use("/hooks/*", smallBodiesOnly());
  add(hook);
  app.use(ownSiteOnly(allowedHosts));
  app.route("/", consoleShell());
  app.route("/", linkPages(cadre, report));
  app.use(signedIn(cadre, token, setToken), smallBodiesOnly(), (context, next) => {
    context.header("Cache-Control", "no-store");
    return next();
  });
  for (const route of routes) add(route);
  app.get("/openapi.json", (context) =>
    context.json(openApiDocument([...routes, hook, healthRoute], [healthRoute.path, hook.path])),
  );

  app.notFound((context) => {
    const { method, path } = context.req;
    return refuse(
      context,
      404,
      "not_found",
      `There is no ${method} ${path}. /openapi.json lists what there is.`,
    );
  });
  app.onError((error, context) => {
    if (isCadreError(error)) return refuse(context, errorCodes[error.code].http, error.code, error.message);
    report(error);
    return refuse(context, 500, "internal", "The server failed. Its log has the cause.");
  });
  return app;
}
