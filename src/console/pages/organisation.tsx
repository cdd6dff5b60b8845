import { Sparkles, User, Users, Wrench } from "lucide-preact";
import type { Overview } from "../../http/schemas.js";
import { plural } from "../format.js";
import { Notice, Page, Section } from "../parts/page.js";

export function OrganisationPage({ overview }: { overview: Overview }) {
  const { agents, skills, graphs, warnings, model, director } = overview;
  const sizes = [
    plural(agents.length, "agent"),
    plural(skills.length, "skill"),
    plural(graphs.length, "graph"),
  ];
  return (
    <Page title="Organisation" lead={[...sizes, model ? `model ${model}` : "no model"].join(" · ")} wide>
      <ul class="chart" aria-label="Who reports to whom">
        <Member name={director} overview={overview} />
      </ul>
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
          {agent.tools.map((tool) => (
            <span key={tool} class="chip" title="Tool">
              <Wrench /> {tool}
            </span>
          ))}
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
