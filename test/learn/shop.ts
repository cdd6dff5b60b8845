import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, company } from "../company.js";

const ITEMS = {
  "A-1": { name: "Anvil", supplier: "S-17" },
  "B-2": { name: "Bolt", supplier: "S-42" },
};

export const CLERK = `---
description: Orders stock.   # keep this short
tools: ["shop.*", post.send]
---
Be exact.
`;

export const FILES = {
  "agents/director.md": "---\ndescription: Leads.\nteam: [clerk]\n---\n",
  "agents/clerk.md": CLERK,
};

/** The clerk's loop for "Order 20 of A-1." */
export const loop = (body = "Please send 20 of A-1:\n${{ results.r1 }}") => [
  call("shop.item", { sku: "A-1" }),
  call("shop.supplier", { id: "S-17" }),
  call("post.send", { to: "s-17@example.com", quantity: 20, body }),
  "${{ results.r3 }}",
];

export const lesson = (changes: object = {}) => ({
  json: {
    name: "reorder",
    description: "Orders an item from its supplier: use it when stock is low.",
    instructions: "1. Look the item up with shop.item.\n2. Mail its supplier with post.send.",
    inputs: [
      { name: "sku", description: "The item's code.", value: "A-1" },
      { name: "quantity", description: "How many.", value: "20" },
    ],
    fixed: true,
    ...changes,
  },
});

/** A shop whose clerk works from files. `reads` holds each real call to a tool that reads. */
export async function shop(script, files = {}, options = {}) {
  const reads = [];
  const tool = (name: string, answer) => ({
    name,
    description: name,
    readOnly: true,
    openWorld: false,
    run(args) {
      reads.push(args);
      return answer(args) ?? Promise.reject(new Error("There is no such thing."));
    },
  });
  const tools = [
    tool("shop.item", ({ sku }) => ITEMS[sku]),
    tool("shop.supplier", ({ id }) => id && { email: `${id.toLowerCase()}@example.com` }),
  ];
  const config = { permissions: { allow: ["post.send"] } };
  const opened = await company(script, {
    files: { ...FILES, ...files },
    agents: undefined,
    tools,
    config,
    ...options,
  });
  return { ...opened, reads, read: (path: string) => readFileSync(join(opened.dir, path), "utf8") };
}

export const ORDER = { agent: "clerk", request: "Order 20 of A-1." };
