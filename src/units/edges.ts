export const END = "__end__";

/**
 * The nodes of a graph, each with the nodes that may follow it. Work begins at the first. The edges stand apart
 * from the nodes' code so that a graph can be compiled and drawn without loading that code.
 */
export type Edges = Record<string, readonly string[]>;

/** The director, every manager, and an employee that plans. Written steps enter at `dispatch`. */
export const LEAD = {
  plan: ["plan", "dispatch", END],
  dispatch: ["review", END],
  review: ["plan", END],
} satisfies Edges;

/** An employee's tool loop. */
export const EMPLOYEE = {
  think: ["act", "think", "backoff", END],
  act: ["think", "backoff", END],
  backoff: ["think", "act", END],
} satisfies Edges;
