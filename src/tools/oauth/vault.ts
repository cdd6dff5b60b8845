import { createCipheriv, createDecipheriv, hkdfSync, randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CadreError } from "../../core/errors.js";
import type { Settings } from "../../core/settings.js";
import { stateFolder } from "../../servers/state-folder.js";

const CIPHER = "aes-256-gcm";
const SHORTEST_KEY = 24;
const [NONCE_END, TAG_END] = [12, 28];

const keyPath = (dir: string) => join(dir, ".cadre", "login.key");

/** The file appears whole, and only once, however many processes start together. */
async function keyFile(dir: string): Promise<string> {
  const file = keyPath(dir);
  const known = await readFile(file, "utf8").catch((error) => {
    if (error.code === "ENOENT") return undefined;
    const advice = "Run Cadre as the user who logged in, or set CADRE_LOGIN_KEY to what that file holds.";
    throw new CadreError("server_unavailable", `${file} cannot be read (${error.code}). ${advice}`);
  });
  if (known) return known.trim();
  const draft = `${file}.${randomUUID()}`;
  stateFolder(dir);
  await writeFile(draft, randomBytes(32).toString("base64url"), { mode: 0o600 });
  await link(draft, file)
    .catch((error) => error.code === "EEXIST" || Promise.reject(error))
    .finally(() => rm(draft));
  return (await readFile(file, "utf8")).trim();
}

/** Encrypts what goes into the store, so that a reader of the database or of its backups gets no token. */
export class Vault {
  readonly #home: Pick<Settings, "dir" | "env">;
  #key: Buffer | undefined;

  constructor(home: Pick<Settings, "dir" | "env">) {
    this.#home = home;
  }

  /** False until something has been sealed here, unless the key is given. */
  get hasKey(): boolean {
    return Boolean(this.#home.env.CADRE_LOGIN_KEY?.trim()) || existsSync(keyPath(this.#home.dir));
  }

  async seal(value: object): Promise<string> {
    const nonce = randomBytes(NONCE_END);
    const cipher = createCipheriv(CIPHER, await this.#keyBytes(), nonce);
    const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
  }

  /** Undefined if it was sealed with another key. */
  async open<T>(sealed: string): Promise<T | undefined> {
    const [key, bytes] = [await this.#keyBytes(), Buffer.from(sealed, "base64")];
    try {
      const cipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_END));
      cipher.setAuthTag(bytes.subarray(NONCE_END, TAG_END));
      return JSON.parse(Buffer.concat([cipher.update(bytes.subarray(TAG_END)), cipher.final()]).toString());
    } catch {
      return undefined;
    }
  }

  async #keyBytes(): Promise<Buffer> {
    if (this.#key) return this.#key;
    const secret = this.#home.env.CADRE_LOGIN_KEY?.trim() || (await keyFile(this.#home.dir));
    if (secret.length < SHORTEST_KEY) {
      const advice = "Make one with `openssl rand -base64 32`.";
      throw new CadreError(
        "invalid_call",
        `CADRE_LOGIN_KEY needs ${SHORTEST_KEY} characters or more. ${advice}`,
      );
    }
    this.#key = Buffer.from(hkdfSync("sha256", secret, "", "cadre logins", 32));
    return this.#key;
  }
}
