// The administrator's sessions in the console. As with people's tokens, the store holds only their hashes.
import { randomBytes } from "node:crypto";
import { toMs } from "../core/duration.js";
import { hashText } from "../core/json.js";
import { CREDENTIAL, type Sessions } from "../core/people.js";
import type { Engine } from "./engine.js";

const COLLECTION = "people.sessions";
const LIFE_MS = toMs("30d");

type Session = { version: 1; expiresAt: number; proof: string };

const keyOf = (token: string) => hashText(token, 64);
const proofOf = (token: string, serverToken: string) => keyOf(`${token} ${serverToken}`);

export function openSessions(engine: () => Promise<Engine>): Sessions {
  const documents = async () => (await engine()).store.documents;
  return {
    async open(serverToken) {
      const stored = await documents();
      for (const [key, { expiresAt }] of (await stored.list(COLLECTION)) as [string, Session][])
        if (expiresAt <= Date.now()) await stored.delete(COLLECTION, key);
      const token = CREDENTIAL.session + randomBytes(24).toString("hex");
      const session: Session = {
        version: 1,
        expiresAt: Date.now() + LIFE_MS,
        proof: proofOf(token, serverToken),
      };
      await stored.put(COLLECTION, keyOf(token), session);
      return token;
    },
    async holds(token, serverToken) {
      if (!token.startsWith(CREDENTIAL.session)) return false;
      const session = (await (await documents()).get(COLLECTION, keyOf(token))) as Session | undefined;
      return session?.proof === proofOf(token, serverToken) && session.expiresAt > Date.now();
    },
    end: async (token) => (await documents()).delete(COLLECTION, keyOf(token)),
  };
}
