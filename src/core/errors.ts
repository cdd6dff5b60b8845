import { closest, distance } from "fastest-levenshtein";

/**
 * Every error code. `exit` and `http` say how a thrown error ends a command or a request.
 * A `final` failure is somebody's decision or a spent allowance: it causes neither retry nor replan.
 */
export const errorCodes = {
  invalid_files: { exit: 2, http: 422, final: true },
  invalid_call: { exit: 2, http: 400, final: true },
  not_found: { exit: 2, http: 404, final: true },
  unauthorized: { exit: 2, http: 401, final: true },
  forbidden: { exit: 2, http: 403, final: true },
  link_expired: { exit: 2, http: 410, final: true },
  conflict: { exit: 2, http: 409, final: true },
  no_model: { exit: 2, http: 422, final: true },
  store_failed: { exit: 1, http: 503, final: true },
  lease_lost: { exit: 1, http: 409, final: true },
  model_refused: { exit: 1, http: 502, final: true },
  model_unavailable: { exit: 1, http: 502, final: false },
  invalid_reply: { exit: 1, http: 502, final: false },
  invalid_plan: { exit: 1, http: 502, final: false },
  no_progress: { exit: 1, http: 500, final: false },
  declined: { exit: 1, http: 422, final: false },
  bad_reference: { exit: 1, http: 422, final: false },
  invalid_input: { exit: 1, http: 422, final: false },
  invalid_output: { exit: 1, http: 502, final: false },
  review_failed: { exit: 1, http: 502, final: false },
  effect_missing: { exit: 1, http: 500, final: false },
  unknown_tool: { exit: 2, http: 404, final: false },
  invalid_arguments: { exit: 2, http: 400, final: false },
  tool_failed: { exit: 1, http: 502, final: false },
  server_unavailable: { exit: 1, http: 502, final: false },
  connection_lost: { exit: 1, http: 502, final: false },
  script_failed: { exit: 1, http: 500, final: false },
  script_diverged: { exit: 1, http: 500, final: true },
  script_untrusted: { exit: 1, http: 403, final: true },
  timed_out: { exit: 1, http: 504, final: false },
  denied: { exit: 1, http: 403, final: true },
  rejected: { exit: 1, http: 409, final: true },
  left_out: { exit: 1, http: 409, final: true },
  settled_failed: { exit: 1, http: 409, final: true },
  unanswered: { exit: 1, http: 409, final: true },
  limit_exceeded: { exit: 1, http: 429, final: true },
  crashed: { exit: 1, http: 500, final: true },
  internal: { exit: 1, http: 500, final: false },
} as const;

export type ErrorCode = keyof typeof errorCodes;

/** An error as plain data, with the path of the step where it began. */
export interface Failure {
  code: ErrorCode;
  message: string;
  step?: string;
  /** The run stopped short of an outcome, and `resume` reopens it. */
  resumable?: boolean;
  /** It is that of a written `fail` step, so no other step starts or goes on waiting. */
  endsRun?: true;
}

/**
 * How a model or a server is out of reach.
 * - `busy`: it refused the call for coming too soon.
 * - `down`: it said that it cannot work at present.
 * - `silent`: nothing answered, which a wrong address would explain too.
 * - `needs_person`: it will refuse every call until somebody does what the error's message says.
 */
export type Outage = "busy" | "down" | "silent" | "needs_person";

export interface ErrorDetails {
  cause?: unknown;
  /** The fault may pass: trying again can help. */
  transient?: boolean;
  /** How long the other side asked us to wait first. */
  retryAfterMs?: number;
  /** The fault is not this call's own, so a run waits for it to pass. */
  outage?: Outage;
  step?: string;
}

export class CadreError extends Error {
  override readonly name = "CadreError";
  readonly code: ErrorCode;
  readonly transient: boolean;
  readonly retryAfterMs: number | undefined;
  readonly outage: Outage | undefined;
  readonly step: string | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.transient = details.transient ?? false;
    this.retryAfterMs = details.retryAfterMs;
    this.outage = details.outage;
    this.step = details.step;
  }
}

/** By name, since class identity does not survive a second copy of the package. */
export function isCadreError(error: unknown): error is CadreError {
  return error instanceof Error && error.name === "CadreError";
}

/** Whether and when to try again, for an error that says the same in other words. */
export const prospectsOf = ({ transient, retryAfterMs, outage }: CadreError): ErrorDetails => ({
  transient,
  retryAfterMs,
  outage,
});

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `step` is where it is said to have begun, unless the error knows better. */
export function failureOf(error: unknown, step: string): Failure {
  if (!isCadreError(error)) return { code: "internal", message: messageOf(error), step };
  return { code: error.code, message: error.message, step: error.step ?? step };
}

export function errorFrom(failure: Failure): CadreError {
  return new CadreError(failure.code, failure.message, { step: failure.step });
}

/** The end of a message about an unknown name: the nearest valid one, or else the choices. */
export function suggest(name: string, valid: readonly string[]): string {
  if (valid.length === 0) return "There are none.";
  const nearest = closest(name, valid);
  if (distance(name, nearest) <= Math.max(2, name.length / 3)) return `Did you mean "${nearest}"?`;
  return `Choose from: ${valid.slice(0, 20).join(", ")}${valid.length > 20 ? ", …" : "."}`;
}
