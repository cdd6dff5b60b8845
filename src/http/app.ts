import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import type { Cadre, Service } from "../api.js";
import { errorCodes, isCadreError } from "../core/errors.js";
import { eventRoute } from "./events.js";
import { fileRoute } from "./files.js";
import { ownSiteOnly, refuse, smallBodiesOnly, tokenOnly } from "./guards.js";
import { openApiDocument } from "./openapi.js";
import { organisationRoutes } from "./organisation.js";
import { pendingRoutes } from "./pending.js";
import { healthRoute, probeRoutes } from "./probes.js";
import type { Route } from "./route.js";
import { runRoutes } from "./runs.js";
import { consoleShell } from "./shell.js";

interface AppOptions {
  token: string;
  allowedHosts: string[];
  report(error: unknown): void;
}

export function createApp(cadre: Cadre, service: Service, { token, allowedHosts, report }: AppOptions): Hono {
  const routes = [
    ...runRoutes(cadre, report),
    eventRoute(cadre, report),
    fileRoute(cadre),
    ...pendingRoutes(cadre),
    ...organisationRoutes(cadre, service),
    ...probeRoutes(service),
  ];
  const app = new Hono();
  const add = ({ method, path, respond }: Route) => app.on(method, path.replace(/{(\w+)}/g, ":$1"), respond);

  // The order is the policy: each guard covers all that comes after it.
  app.use(secureHeaders({ strictTransportSecurity: false }));
  add(healthRoute);
  app.use(ownSiteOnly(allowedHosts));
  app.route("/", consoleShell());
  app.use(tokenOnly(token), smallBodiesOnly(), (context, next) => {
    context.header("Cache-Control", "no-store");
    return next();
  });
  for (const route of routes) add(route);
  app.get("/openapi.json", (context) =>
    context.json(openApiDocument([...routes, healthRoute], [healthRoute.path])),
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
