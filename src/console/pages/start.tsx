import { ArrowRight, Workflow } from "lucide-preact";
import type { Job, Run, RunSummary } from "../../core/run.js";
import type { Overview } from "../../http/schemas.js";
import { go, queryOf, runLink } from "../address.js";
import { send } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { Dialog } from "../parts/dialog.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Fault, Notice, Page, Section } from "../parts/page.js";
import { RunTable } from "../parts/run-table.js";

async function start(job: Job): Promise<void> {
  go(runLink((await send<Run>("runs", job)).id));
}

export function StartPage({ overview, graph }: { overview: Overview; graph?: string }) {
  const recent = useLoaded<RunSummary[]>("runs?limit=5", { everyMs: 3000 }).data ?? [];
  const chosen = overview.graphs.find(({ name }) => name === graph);
  return (
    <Page title="What needs doing?" lead="Say it in your own words, or run a saved graph.">
      {!overview.model && (
        <Notice tone="info" title="No model is set">
          Requests need one: set OPENAI_API_KEY and CADRE_MODEL in .env. Graphs with written steps run
          without.
        </Notice>
      )}
      <Composer overview={overview} />
      {overview.graphs.length > 0 && (
        <Section title="Graphs">
          <div class="tiles">
            {overview.graphs.map(({ name, description }) => (
              <a key={name} class="card tile" href={`#/${queryOf({ graph: name })}`}>
                <b>
                  <Workflow /> {name}
                </b>
                <span>{description}</span>
              </a>
            ))}
          </div>
        </Section>
      )}
      {recent.length > 0 && (
        <Section title="Latest runs">
          <RunTable runs={recent} />
        </Section>
      )}
      {chosen && <GraphForm key={chosen.name} graph={chosen} />}
    </Page>
  );
}

function Composer({ overview: { agents, director } }: { overview: Overview }) {
  const action = useAction();
  const others = agents.map(({ name }) => name).filter((name) => name !== director);
  return (
    <Form class="card composer" action={action} submit={({ request, agent }) => start({ request, agent })}>
      <textarea
        name="request"
        aria-label="Request"
        placeholder="Describe the job, and who should get the result…"
        rows={3}
        required
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
            event.currentTarget.form?.requestSubmit();
        }}
      />
      <Fault of={action} />
      <div class="composer-foot">
        <label>
          Give it to
          <select name="agent">
            {[director, ...others].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <button type="submit" class="primary">
          Start <ArrowRight />
        </button>
      </div>
    </Form>
  );
}

function GraphForm({ graph: { name, description, inputs } }: { graph: Overview["graphs"][number] }) {
  const action = useAction();
  return (
    <Dialog title={name} onClose={() => go("#/")}>
      <Form action={action} submit={(fields) => start({ graph: name, inputs: readFields(inputs, fields) })}>
        <p class="muted">{description}</p>
        <Fields inputs={inputs} />
        <Fault of={action} />
        <button type="submit" class="primary">
          Run graph
        </button>
      </Form>
    </Dialog>
  );
}
