import type { PeopleApi } from "../api.js";
import type { Company } from "../runs/company.js";
import { createToken, identify, listTokens, noteServer, revoke } from "../runs/credentials.js";
import type { Engine } from "../runs/engine.js";
import { openLink } from "../runs/links.js";
import { openSessions } from "../runs/sessions.js";
import { summaryOf } from "../runs/view.js";

export function openPeople(company: Company, engine: () => Promise<Engine>): PeopleApi {
  return {
    list: () => Object.values(company.setup.settings.people),
    get url() {
      return company.setup.settings.links.url;
    },
    sessions: openSessions(engine),
    createToken: async (name) => createToken(await engine(), name),
    tokens: async () => listTokens(await engine()),
    revoke: async (which) => revoke(await engine(), which),
    identify: async (token) => identify(await engine(), token),
    async openLink(secret) {
      const { person, item, row } = await openLink(await engine(), secret);
      return { name: person.name, item, run: summaryOf(row) };
    },
    async renewLink(secret) {
      const [ready, { courierOf }, { renewalOf }] = await Promise.all([
        engine(),
        import("./notify.js"),
        import("./personal.js"),
      ]);
      await courierOf(ready).post(await renewalOf(ready, secret));
    },
    servedAt: async (url) => noteServer(await engine(), url),
  };
}
