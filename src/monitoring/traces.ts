import { createHash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { ROOT_CONTEXT, TraceFlags, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
  TraceIdRatioBasedSampler,
} from "@opentelemetry/sdk-trace-base";
import { HttpsProxyAgent } from "https-proxy-agent";
import { CadreError } from "../core/errors.js";
import type { Env } from "../core/settings.js";
import type { Engine } from "../runs/engine.js";
import { proxyFor } from "../servers/remote/proxy.js";
import { runAttributes, Spans } from "./spans.js";
import { watchTurns } from "./turns.js";

/** The time-out of an export, and so the longest that a collector which is down delays the end of a command. */
const EXPORT_TIMEOUT_MS = 3000;
/** Room for one run with as many steps as the default limit allows. */
const MOST_SPANS_HELD = 32_768;

/** A list such as `a=1,b=2`. */
function pairs(list = ""): Record<string, string> {
  const found = [...list.matchAll(/([^,=]+)=([^,]*)/g)];
  return Object.fromEntries(
    found.map(([, key = "", value = ""]) => [key.trim(), percentDecode(value.trim())]),
  );
}

/** The SDK reads only the process's variables, and these may come from `.env`. */
function exporterFor(env: Env): OTLPTraceExporter {
  const url =
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() ||
    `${env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim().replace(/\/$/, "")}/v1/traces`;
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new CadreError(
      "invalid_files",
      "The OTEL_EXPORTER_OTLP endpoint is not a usable URL. Write it like http://localhost:4318.",
    );
  }
  const headers = {
    ...pairs(env.OTEL_EXPORTER_OTLP_HEADERS),
    ...pairs(env.OTEL_EXPORTER_OTLP_TRACES_HEADERS),
  };
  const proxy = proxyFor(new URL(url), env);
  const httpAgentOptions = proxy && (() => new HttpsProxyAgent(proxy));
  return new OTLPTraceExporter({ url, headers, httpAgentOptions, timeoutMillis: EXPORT_TIMEOUT_MS });
}

/** The ids of a run's trace and first span, which every worker can work out for itself. */
function idsOf(runId: string) {
  const hash = createHash("sha256").update(runId).digest("hex");
  return { traceId: hash.slice(0, 32), spanId: hash.slice(32, 48), traceFlags: TraceFlags.SAMPLED };
}

/** The SDK would read a share that is not a number as 0, and silently send nothing. */
function samplerFor(env: Env): TraceIdRatioBasedSampler {
  const share = Number(env.OTEL_TRACES_SAMPLER_ARG?.trim() || 1);
  if (share >= 0 && share <= 1) return new TraceIdRatioBasedSampler(share);
  throw new CadreError(
    "invalid_files",
    "OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1, such as 0.25.",
  );
}

const isOn = (value = "") => /^(true|span_only|span_and_event)$/i.test(value.trim());

/** Sends spans over OTLP, made from the runs' events. Returns the way to send the last ones and stop. */
export function exportTraces(engine: Engine): () => Promise<void> {
  const { env } = engine.company.setup.settings;
  if (isOn(env.OTEL_SDK_DISABLED) || env.OTEL_TRACES_EXPORTER === "none") return async () => {};
  const random = new RandomIdGenerator();
  let given: ReturnType<typeof idsOf> | undefined;
  const resource = resourceFromAttributes({
    "service.name": "cadre",
    "service.instance.id": engine.holder,
    ...pairs(env.OTEL_RESOURCE_ATTRIBUTES),
    ...(env.OTEL_SERVICE_NAME && { "service.name": env.OTEL_SERVICE_NAME }),
  });
  // Never registered globally: an application that embeds Cadre keeps its own provider.
  const provider = new BasicTracerProvider({
    resource: defaultResource().merge(resource),
    sampler: samplerFor(env),
    idGenerator: {
      generateTraceId: () => given?.traceId ?? random.generateTraceId(),
      generateSpanId: () => given?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [new BatchSpanProcessor(exporterFor(env), { maxQueueSize: MOST_SPANS_HELD })],
  });
  const tracer = provider.getTracer("cadre-agents");
  const content = isOn(env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT);

  const stop = watchTurns(engine, ({ runId, resumed, at }) => {
    const first = idsOf(runId);
    const options = { attributes: runAttributes(runId), startTime: new Date(at) };
    const under = resumed ? trace.setSpanContext(ROOT_CONTEXT, first) : ROOT_CONTEXT;
    given = resumed ? undefined : first;
    const root = tracer.startSpan("invoke_workflow", options, under);
    given = undefined;
    return new Spans(tracer, root, content);
  });

  return async () => {
    stop();
    // A collector that is down costs the traces, and nothing else.
    await provider.shutdown().catch(() => {});
  };
}
