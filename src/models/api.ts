import type { JsonObject } from "../core/json.js";
import type { ModelRequest } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import type { Endpoint } from "./endpoint.js";
import type { Format, Provider } from "./providers.js";
import type { RawReply } from "./reply.js";
import type { ToolNames } from "./tool-names.js";

export interface Exchange {
  request: ModelRequest;
  format: Format;
  tokenCap: Provider["tokenCap"];
  names: ToolNames;
  endpoint: Endpoint;
  settings: ModelSettings;
  /** Marks this model's `replay`: what one model signed or encrypted, another refuses. */
  author: string;
}

/** One of OpenAI's two wire formats. */
export interface Api {
  name: "chat" | "responses";
  write(exchange: Exchange): Record<string, unknown>;
  /** Undefined if the body is not a reply in this format. */
  read(body: JsonObject, author: string): RawReply | undefined;
}
