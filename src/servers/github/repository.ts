/** Takes `owner/name` out of a repository's address, as a browser or `git clone` has it. */
export const bareName = (given: string): string =>
  given.trim().replace(/^(https?:\/\/[^/]+\/|git@[^:]+:|github\.com\/)|(\.git)?\/?$/g, "");
