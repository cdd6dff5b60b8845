import type { Failure } from "./errors.js";
import type { RunEvent, StepStatus } from "./events.js";
import type { ModelReply } from "./model.js";
import type { Plan, StepKind } from "./plan.js";

/** A step, or a call that a step made. */
export interface TreeNode {
  /** A step's path, or a call's id. */
  id: string;
  kind: StepKind | "forEach" | "model call" | "tool call";
  label: string;
  agent: string;
  status: StepStatus | "running";
  startedAt: string;
  finishedAt?: string;
  /** The task, or a tool call's arguments. */
  brief?: string;
  /** The id of the stored result, and how it begins. */
  result?: string;
  preview?: string;
  progress?: string;
  error?: Failure;
  attempts: number;
  /** How many items a forEach has. Only those that have started are among its children. */
  items?: number;
  /** The earlier run that did this step. */
  keptFrom?: string;
  plans: Plan[];
  /** The usage of this node and of all the nodes below it. */
  usage: ModelReply["usage"];
  parent?: TreeNode;
  children: TreeNode[];
}

/** Builds a run's tree from its events, for the terminal, the console and OpenTelemetry. */
export class RunTree {
  readonly nodes = new Map<string, TreeNode>();
  /** The steps that were waiting when the run ended. They wait again if it is resumed, and no event says so. */
  private cutShort: TreeNode[] = [];

  get root(): TreeNode | undefined {
    return this.nodes.get("");
  }

  /** Returns the node that the event changed. */
  add(event: RunEvent): TreeNode | undefined {
    switch (event.type) {
      case "step.started":
      case "step.kept": {
        const node = this.start(event, event.step, event.parent, event.kind, event.label, event.task);
        if (node.parent && event.of !== undefined) node.parent.items = event.of;
        if (event.type === "step.started") return Object.assign(node, { keptFrom: undefined });
        const { status, result, from: keptFrom, at: finishedAt } = event;
        return Object.assign(node, { status, result, keptFrom, finishedAt });
      }
      case "run.finished":
        if (event.status !== "failed" && event.status !== "cancelled") return undefined;
        this.cutShort = [...this.nodes.values()].filter(({ status }) => status === "waiting");
        for (const node of this.cutShort) node.status = "interrupted";
        return undefined;
      case "run.started":
        for (const node of this.cutShort.splice(0)) node.status = "waiting";
        return undefined;
      case "model.started":
        return this.start(event, event.call, event.step, "model call", event.purpose);
      case "tool.started":
        return this.start(event, event.call, event.step, "tool call", event.tool, event.args);
      case "step.finished":
      case "tool.finished": {
        const { status, error, result, preview, at: finishedAt } = event;
        const id = event.type === "step.finished" ? event.step : event.call;
        return this.change(id, { status, error, result, preview, finishedAt });
      }
      case "model.finished":
        if (event.usage) this.charge(event.call, event.usage);
        return this.change(event.call, { status: event.status, error: event.error, finishedAt: event.at });
      case "step.retried":
        return this.change(event.step, { attempts: event.attempt });
      case "tool.progressed":
        return this.change(event.call, { progress: event.message });
      case "plan.made":
        this.nodes.get(event.step)?.plans.push(event.plan);
        return this.nodes.get(event.step);
      default:
        return undefined;
    }
  }

  private start(
    { agent, at }: RunEvent,
    id: string,
    parentId: string | null,
    kind: TreeNode["kind"],
    label: string,
    brief?: string,
  ): TreeNode {
    const again = this.change(id, { status: "running", finishedAt: undefined, error: undefined, brief });
    if (again) return again;
    const parent = parentId === null ? undefined : this.nodes.get(parentId);
    const usage = { inputTokens: 0, outputTokens: 0, costUsd: null };
    const fresh = { status: "running" as const, startedAt: at, attempts: 1, plans: [], children: [] };
    const node: TreeNode = { id, kind, label, agent, brief, usage, parent, ...fresh };
    parent?.children.push(node);
    this.nodes.set(id, node);
    return node;
  }

  private change(id: string, fields: Partial<TreeNode>): TreeNode | undefined {
    const node = this.nodes.get(id);
    return node && Object.assign(node, fields);
  }

  private charge(id: string, spent: ModelReply["usage"]): void {
    for (let node = this.nodes.get(id); node; node = node.parent) {
      node.usage.inputTokens += spent.inputTokens;
      node.usage.outputTokens += spent.outputTokens;
      if (spent.costUsd !== null) node.usage.costUsd = (node.usage.costUsd ?? 0) + spent.costUsd;
    }
  }
}
