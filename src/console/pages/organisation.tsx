import { Sparkles, TriangleAlert, User, Users, Wrench } from "lucide-preact";
import type { Overview } from "../../http/schemas.js";
import { plural } from "../format.js";
import { Notice, Page, Section } from "../parts/page.js";
import { Logins } from "./logins.js";
import { useCheckup } from "./setup.js";

export function OrganisationPage({ overview }: { overview: Overview }) {
  const { agents, skills, graphs, model, director, unloaded } = overview;
  const grants = useCheckup().data?.findings.filter(({ check }) => check === "grants") ?? [];
  const warnings = [...overview.warnings, ...grants.map(({ message }) => message)];
  const shown = { ...overview, warnings };
  const led = new Set([director, ...agents.flatMap(({ team }) => team)]);
  const free = agents.filter(({ name }) => !led.has(name));
  const sizes = [
    plural(agents.length, "agent"),
    plural(skills.length, "skill"),
    plural(graphs.length, "routine"),
  ];
  return (
    <Page title="Organisation" lead={[...sizes, model ? `model ${model}` : "no model"].join(" · ")} wide>
      <ul class="chart" aria-label="Who reports to whom">
        <Member name={director} overview={shown} />
      </ul>
      {free.length > 0 && (
        <Section title="On no team">
          <p class="muted">
            The director gives these agents no work. To use one, choose it under your request.
          </p>
          <ul class="tiles">
            {free.map(({ name }) => (
              <Member key={name} name={name} overview={shown} />
            ))}
          </ul>
        </Section>
      )}
      {unloaded.length > 0 && (
        <Section title="Not in use yet">
          <p class="muted">
            These agents have been added, and can start once the fault in the files is put right.
          </p>
          <div class="tiles">
            {unloaded.map(({ name, description }) => (
              <div key={name} class="card tile unloaded">
                <b>
                  <User /> {name}
                </b>
                <span>{description}</span>
              </div>
            ))}
          </div>
        </Section>
      )}
      <Logins />
      {skills.length > 0 && (
        <Section title="Skills">
          <div class="tiles">
            {skills.map(({ name, description }) => (
              <div key={name} class="card tile">
                <b>
                  <Sparkles /> {name}
                </b>
                <span>{description}</span>
              </div>
            ))}
          </div>
        </Section>
      )}
      {warnings.length > 0 && (
        <Section title="Warnings">
          {warnings.map((warning) => (
            <Notice key={warning} tone="warning">
              {warning}
            </Notice>
          ))}
        </Section>
      )}
    </Page>
  );
}

function Member({ name, overview }: { name: string; overview: Overview }) {
  const agent = overview.agents.find((each) => each.name === name);
  if (!agent) return null;
  const leads = agent.team.length > 0;
  const role = name === overview.director ? "director" : leads ? "manager" : "employee";
  return (
    <li>
      <div class={`card member ${role}`}>
        <header>
          <span class="avatar">{leads ? <Users /> : <User />}</span>
          <div>
            <b>{name}</b>
            <small>{[role, agent.model].filter(Boolean).join(" · ")}</small>
          </div>
        </header>
        <p title={agent.description}>{agent.description}</p>
        <div class="chips">
          {agent.skills.map((skill) => (
            <span key={skill} class="chip skill" title="Skill">
              <Sparkles /> {skill}
            </span>
          ))}
          {agent.tools.map((tool) =>
            overview.warnings.some((warning) => warning.includes(`There is no tool "${tool}"`)) ? (
              <span key={tool} class="chip unknown">
                <TriangleAlert /> {tool}: there is no such tool
              </span>
            ) : (
              <span key={tool} class="chip" title="Tool">
                <Wrench /> {tool}
              </span>
            ),
          )}
        </div>
      </div>
      {leads && (
        <ul aria-label={`The team of ${name}`}>
          {agent.team.map((member) => (
            <Member key={member} name={member} overview={overview} />
          ))}
        </ul>
      )}
    </li>
  );
}
