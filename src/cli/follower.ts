import type { Cadre, RunOptions } from "../api.js";
import type { CadreOptions } from "../cadre.js";
import { changesOf } from "../core/changes.js";
import { CadreError, isCadreError, suggest } from "../core/errors.js";
import { DEFAULT_LIMITS, type Limits } from "../core/limits.js";
import { ADMINISTRATOR, type Decider, type Identity, mayDecide } from "../core/people.js";
import { hasEnded, type Job, type Pending, type Run } from "../core/run.js";
import { RunTree } from "../core/tree.js";
import { whoAmI } from "../core/user.js";
import { type Cli, exitStatusOf, type StopSignal } from "./action.js";
import { treeOf } from "./history.js";
import { isScreen, note, widthOf, write } from "./output.js";
import { lineProgress } from "./progress/lines.js";
import type { Progress } from "./progress/progress.js";
import { cause, filesOf, headline, nextStep, warningsOf } from "./views/ending.js";
import { paragraphs } from "./views/words.js";

const EXIT_STATUS = { succeeded: 0, failed: 1, queued: 3, running: 3, waiting: 3, cancelled: 130 };

type Start = (options: RunOptions) => Promise<Run>;

function checkLimitNames(limits: Limits = {}): void {
  const names = Object.keys(DEFAULT_LIMITS);
  const wrong = Object.keys(limits).find((name) => !names.includes(name));
  if (wrong) throw new CadreError("invalid_call", `There is no limit "${wrong}". ${suggest(wrong, names)}`);
}

/** An ended run's output, after what its other top steps gave. A graph that succeeds shows only its own `output`. */
function resultsOf({ results, text, graph, status }: Run): string {
  const beside = !hasEnded(status) || (graph !== undefined && status === "succeeded") ? [] : results;
  const top = beside.filter((result) => !result.step.includes("/") && result.text !== "");
  return paragraphs(...top.map((result) => `[${result.step}]\n${result.text.trimEnd()}`), text);
}

/** Carries runs on in front of the user: it shows progress, asks in place, and answers to signals. */
export class Follower {
  cadre!: Cadre;
  /** The signal that stopped the last run, if one did. */
  stoppedBy: StopSignal | undefined;
  private readonly cli: Cli;
  /** Who makes the decisions. */
  readonly by: Decider | undefined;
  private who: Identity = ADMINISTRATOR;
  private progress: Progress | undefined;

  private constructor(cli: Cli, by?: string) {
    this.cli = cli;
    this.by = cli.token ? { token: cli.token } : by;
  }

  /** `by` is who makes the decisions that are asked for in place. */
  static async open(cli: Cli, by?: string, options?: CadreOptions): Promise<Follower> {
    const follower = new Follower(cli, by);
    follower.cadre = await cli.open({
      ...options,
      onDownload: (download) => follower.progress?.download(download),
    });
    if (cli.token) follower.who = await follower.cadre.people.identify(cli.token);
    return follower;
  }

  /** The person whose token was given, or else the login, which may be a person's name too. */
  get starter(): Pick<Job, "startedBy"> {
    const name = this.who.name ?? whoAmI();
    return this.cadre.people.list().some((person) => person.name === name) ? { startedBy: [name] } : {};
  }

  async run(job: Job): Promise<Run> {
    checkLimitNames(job.limits);
    return this.follow(job.id, (options) => this.cadre.run({ ...job, ...this.starter }, options));
  }

  async resume(id: string, changes: Pick<Job, "limits" | "yes"> = {}): Promise<Run> {
    checkLimitNames(changes.limits);
    return this.follow(id, (options) => this.cadre.resume(id, { ...options, ...changes }));
  }

  /** Prints the run as the command's result, and sets the exit status by it. */
  async conclude(run: Run): Promise<void> {
    if (this.cli.json) this.cli.print(run, "");
    await this.report(run);
    process.exitCode = this.exitStatus(run);
  }

  /** What the run gave or waits for goes to stdout, unless that is JSON; what it changed and how it ended go to stderr. */
  async report(run: Run): Promise<void> {
    const { cli } = this;
    let shown = "";
    if (!cli.json) {
      const view = run.pending.length > 0 ? await import("./views/pending.js") : undefined;
      const rehearsal = run.dryRun ? await import("./views/rehearsal.js") : undefined;
      shown = paragraphs(
        resultsOf(run),
        rehearsal?.wouldSendOf(run),
        view?.pendingView(cli, run.pending, widthOf(process.stdout)),
      );
      write(shown);
    }
    const ending = [headline(run), cause(run), nextStep(cli, run)].filter(Boolean).join("\n");
    note(
      `${shown && process.stdout.isTTY ? "\n" : ""}${paragraphs(changesOf(run), filesOf(run), warningsOf(run), ending)}`,
    );
  }

  exitStatus({ status }: Run): number {
    const handedOver = status === "queued" || status === "running";
    return handedOver && this.stoppedBy ? exitStatusOf(this.stoppedBy) : EXIT_STATUS[status];
  }

  private follow(id: string | undefined, start: Start): Promise<Run> {
    const { cadre, cli } = this;
    const cancel = new AbortController();
    const stop = new AbortController();
    const windDown = (signal: StopSignal) => {
      this.stoppedBy = signal;
      stop.abort();
      const cancels = signal === "SIGINT";
      this.progress?.say(
        `${cancels ? "Cancelling" : "Stopping at the next checkpoint"}. Ctrl-C now quits at once.`,
      );
      if (cancels) cancel.abort();
      // The command closes it again when it ends, and reports a failure then.
      else cadre.close().catch(() => {});
    };
    cli.signal.throwIfAborted();
    this.stoppedBy = undefined;
    return cli.handlingStop(windDown, async () => {
      let run = await this.watch(id, start, cancel.signal);
      while (await this.ask(run, stop.signal)) {
        const { id } = run;
        run = await this.watch(id, (options) => cadre.resume(id, options), cancel.signal);
      }
      return cancel.signal.aborted && run.status === "waiting" ? cadre.cancel(run.id) : run;
    });
  }

  private async watch(id: string | undefined, start: Start, signal: AbortSignal): Promise<Run> {
    const progress = isScreen(process.stderr) ? await this.live(id) : lineProgress();
    this.progress = progress;
    try {
      return await start({
        signal,
        onEvent: progress.event,
        onDelta: this.cli.json ? undefined : progress.delta,
      });
    } finally {
      this.progress = undefined;
      progress.end();
    }
  }

  private async live(id: string | undefined): Promise<Progress> {
    const { liveProgress } = await import("./progress/live.js");
    // An id that is not in use yet has no history, and any other fault shows when the run starts.
    const earlier = id === undefined ? undefined : await treeOf(this.cadre, id).catch(() => undefined);
    return liveProgress(earlier ?? new RunTree());
  }

  /** True if the run has something new to go on with. Asking ends at the first item left for later. */
  private async ask({ pending }: Run, stop: AbortSignal): Promise<boolean> {
    if (this.cli.json || !process.stdin.isTTY || !isScreen(process.stderr)) return false;
    let decided = false;
    for (const item of pending.filter((each) => mayDecide(this.who, each))) {
      if (!(await this.decide(item, stop))) break;
      decided = true;
    }
    return decided && !stop.aborted;
  }

  private async decide(item: Pending, stop: AbortSignal): Promise<boolean> {
    const { askInPlace } = await import("./ask.js");
    while (!stop.aborted) {
      const decision = await askInPlace(item, stop);
      if (!decision) break;
      try {
        await this.cadre.decide(item.id, decision, this.by);
        return true;
      } catch (error) {
        if (!isCadreError(error) || !["conflict", "invalid_call"].includes(error.code)) throw error;
        note(`${error.message}\n`);
        if (error.code === "conflict") return true;
      }
    }
    return false;
  }
}
