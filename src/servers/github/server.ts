import { type CreateServer, newServer } from "../server.js";
import { addRecentCommits } from "./commits.js";
import { addGetIssue, addListIssues, addSearchIssues } from "./reads.js";
import { addCloseIssue, addComment, addCreateIssue } from "./writes.js";

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("github");
  addSearchIssues(server, env);
  addListIssues(server, env);
  addGetIssue(server, env);
  addCreateIssue(server, env);
  addComment(server, env);
  addCloseIssue(server, env);
  addRecentCommits(server, env);
  return server;
};
