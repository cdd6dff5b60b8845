import { Stethoscope } from "lucide-preact";
import type { Checkup, Finding } from "../../core/doctor.js";
import { send } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { Moment, Notice, Page, Section, When } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { reworded } from "../wording.js";

const AREAS: Record<Finding["area"], string> = {
  model: "Models",
  server: "Connections",
  sandbox: "The sandbox for commands",
  files: "Settings and files",
};
const SHOWN_FAILURES = 3;

export const useCheckup = () => useLoaded<Checkup>("setup", { everyMs: 30_000 });

function headline({ area, subject, check }: Finding): string {
  if (area === "server") return `The connection to ${subject} does not work`;
  if (area !== "model") return AREAS[area];
  return check === "settings" && subject === "default"
    ? "Requests need a model"
    : `The model ${subject} does not work`;
}

/** What keeps requests from working, for the first page. */
export function SetupNotice() {
  const failures = useCheckup().data?.findings.filter(({ status }) => status === "failed") ?? [];
  if (failures.length === 0) return null;
  return (
    <section class="stack setup" aria-label="Set-up">
      {failures.slice(0, SHOWN_FAILURES).map((finding, index) => (
        <Notice key={index} tone="warning" title={headline(finding)}>
          {finding.message}
        </Notice>
      ))}
      <a href="#/setup">
        {failures.length > SHOWN_FAILURES ? `See all ${failures.length} problems` : "Check the set-up"}
      </a>
    </section>
  );
}

export function SetupPage() {
  const loaded = useCheckup();
  const check = useRole("operator") && (
    <ActionButton class="primary" act={() => send("doctor")}>
      <Stethoscope /> Check everything
    </ActionButton>
  );
  const lead =
    "A full check tries each model with a few small calls, and each connection. It changes nothing.";
  return (
    <Page title="Set-up" lead={lead} actions={check}>
      <When loaded={loaded}>
        {({ ok, findings, checkedAt }) => (
          <>
            <Notice
              tone={ok ? "info" : "warning"}
              title={ok ? "Nothing has failed" : "Something needs putting right"}
            >
              Checked <Moment at={checkedAt} />.{" "}
              {!findings.some(({ check }) => check === "text") && "No model has been tried. "}
              Settings are in the files .env and cadre.yaml on the server, and a change there takes effect by
              itself.
            </Notice>
            {Object.entries(AREAS).map(([area, title]) => (
              <Findings key={area} title={title} findings={findings.filter((each) => each.area === area)} />
            ))}
          </>
        )}
      </When>
    </Page>
  );
}

function Findings({ title, findings }: { title: string; findings: Finding[] }) {
  if (findings.length === 0) return null;
  return (
    <Section title={title}>
      <ul class="card findings">
        {findings.map(({ subject, check, status, message }, index) => (
          <li key={index}>
            <Status status={status} />
            <div>
              {subject && (
                <b>
                  {subject} <small>{check}</small>
                </b>
              )}
              <p class="verbatim">{reworded(message)}</p>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
