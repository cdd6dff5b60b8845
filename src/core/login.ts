import { z } from "zod";

/** How Cadre signs in to a remote server. With none of it, Cadre registers itself as a client. */
export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  /** Where the browser returns to, for a client that is registered with one address. */
  redirectUri?: string;
  /** The name that the authorisation server gives itself, where that is not the address that the server gives for it. */
  issuer?: string;
  /** The client signs in as itself, and no person is needed. */
  unattended?: boolean;
}

export const loginSchema = z.object({
  server: z.string(),
  status: z
    .enum(["connected", "expired", "not_connected", "automatic"])
    .describe("`automatic`: the server's entry has client credentials, so nobody needs to log in."),
});

export type Login = z.infer<typeof loginSchema>;

/** Logins to remote MCP servers, by OAuth. They are the organisation's, and serve all its runs. */
export interface Logins {
  /** Each remote server whose entry has no `Authorization` header. */
  list(): Promise<Login[]>;
  /** The address that the server's entry tells the browser to return to, if it names one. */
  redirectUri(server: string): string | undefined;
  /** Gives the address for a person to open. With client credentials it tries them, and gives none. */
  start(server: string, redirectUri: string): Promise<{ url?: string }>;
  /** Takes the address to which the browser returned. `woken` holds the runs that waited for this login. */
  finish(returnedTo: string): Promise<{ server: string; woken: string[] }>;
  /** Forgets the login, and asks its issuer to revoke it. `was` is false if there was none. */
  logout(server: string): Promise<{ was: boolean; revoked: boolean }>;
}
