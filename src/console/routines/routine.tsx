import { CalendarPlus, Eye, History, Pause, Play } from "lucide-preact";
import type { Diagram } from "../../core/diagram.js";
import type { RunSummary } from "../../core/run.js";
import { queryOf } from "../address.js";
import { path, send } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { Opener } from "../parts/opener.js";
import { Notice, Page, Section, When } from "../parts/page.js";
import { RunTable } from "../parts/run-table.js";
import { Picture } from "../plan/picture.js";
import { BackfillForm, PauseForm } from "./controls.js";
import { type Starts, startsOf, useStarts } from "./list.js";
import { ScheduleCard } from "./schedule.js";
import { type Routine, ScheduleForm } from "./schedule-form.js";
import { StartForm } from "./start.js";
import { TriggerCard } from "./trigger.js";

const LATEST_RUNS = 5;

export function RoutinePage({ routine, warnings }: { routine: Routine; warnings: string[] }) {
  const { name, description } = routine;
  const loaded = useStarts();
  const starts = loaded.data && startsOf(name, loaded.data);
  const diagram = useLoaded<Diagram>(path`graphs/${name}/diagram`);
  const runs =
    useLoaded<RunSummary[]>(path`runs?graph=${name}&limit=${LATEST_RUNS}`, { everyMs: 3000 }).data ?? [];
  const paused = starts?.schedules.find((schedule) => schedule.paused)?.paused;
  return (
    <Page title={name} actions={starts && <Actions routine={routine} {...starts} />}>
      {description && <p class="muted about">{description}</p>}
      {paused && (
        <Notice tone="info" title={paused.until ? `Paused until ${paused.until}` : "Paused"}>
          No scheduled run starts meanwhile.
          {starts?.triggers[0] && " Events still start it."}
        </Notice>
      )}
      {warnings
        .filter((warning) => warning.includes(`graph ${name} `))
        .map((warning) => (
          <Notice key={warning} tone="warning">
            {warning}
          </Notice>
        ))}
      <When loaded={{ ...loaded, data: starts }}>
        {({ schedules, triggers }) => (
          <>
            {schedules.map((schedule, index) => (
              <ScheduleCard
                key={`${index} ${schedule.cron}`}
                routine={routine}
                schedule={schedule}
                number={index + 1}
              />
            ))}
            {triggers.map((trigger) => (
              <TriggerCard key={trigger.kind} {...trigger} />
            ))}
          </>
        )}
      </When>
      {runs.length > 0 && (
        <Section title="Latest runs">
          <RunTable runs={runs} />
          {runs.length === LATEST_RUNS && <a href={`#/runs${queryOf({ graph: name })}`}>All its runs</a>}
        </Section>
      )}
      <Section title="What it does">
        <When loaded={diagram}>{(data) => <Picture diagram={data} />}</When>
      </Section>
    </Page>
  );
}

function Actions({ routine, schedules }: Starts & { routine: Routine }) {
  const { name, inputs } = routine;
  const [mayRun, mayChange] = [useRole("operator"), useRole("admin")];
  const first = schedules.find(({ missed }) => missed) ?? schedules[0];
  if (!mayRun) return null;
  // A scheduled routine's own "Run now" stands on the schedule, whose inputs it takes.
  const byHand = !first ? (
    <>
      <Opener icon={Play} label="Run now" title={name} class="primary">
        {() => <StartForm routine={routine} />}
      </Opener>
      <Opener icon={Eye} label="Rehearse">
        {() => <StartForm routine={routine} rehearsing />}
      </Opener>
    </>
  ) : (
    Object.keys(inputs).length > 0 && (
      <Opener icon={Play} label="Run with other inputs" title={name}>
        {() => <StartForm routine={routine} />}
      </Opener>
    )
  );
  return (
    <>
      {byHand}
      {schedules.some(({ paused }) => paused) ? (
        <ActionButton act={() => send(path`schedules/${name}/resume`)}>
          <Play /> Resume
        </ActionButton>
      ) : (
        first && (
          <Opener icon={Pause} label="Pause">
            {(close) => <PauseForm graph={name} done={close} />}
          </Opener>
        )
      )}
      {first && (
        <Opener icon={History} label="Backfill" title="Run for earlier days">
          {(close) => <BackfillForm schedule={first} done={close} />}
        </Opener>
      )}
      {mayChange && (
        <Opener icon={CalendarPlus} label="Add a schedule">
          {(close) => <ScheduleForm routine={routine} number={schedules.length + 1} done={close} />}
        </Opener>
      )}
    </>
  );
}
