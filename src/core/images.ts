import type { Message, ModelRequest } from "./model.js";

const SIGNATURES = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
};

/** The type of a picture that models take, from its first twelve bytes. Providers refuse one whose stated type is wrong. */
export const imageType = (bytes: Buffer): string | undefined =>
  Object.entries(SIGNATURES).find(([, start]) => start.test(bytes.toString("hex", 0, 12)))?.[0];

export const UNSEEN = "You cannot see what it shows. Say so if that matters, and do not guess.";

export const hasImages = (message: Message): boolean =>
  "images" in message && Boolean(message.images?.length);

/** The request for a model that cannot see: it is told of each image that it was meant to get. */
export function withoutImages(request: ModelRequest): ModelRequest {
  const told = (message: Message): Message =>
    hasImages(message)
      ? { role: "user", text: `${message.text}\n[An image could not be shown to you. ${UNSEEN}]` }
      : message;
  return { ...request, messages: request.messages.map(told) };
}
