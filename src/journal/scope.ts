/*
 * A step has a path and a scope. Its path, such as `stock/read` or `send[3]`, is what people see, and is the
 * same in every attempt. Its scope is where its records go, and alternates steps and attempts:
 * `//1/stock/2/read` is the step `read`, in the second attempt at `stock`, in the first attempt at the run.
 * The items of a forEach stand directly under their step, as in `//1/send/[3]`. Both are stored data.
 */
export const ROOT_SCOPE = "/";

/** The path of the step that has this scope: its parts, without the attempts between them. */
export function pathOf(scope: string): string {
  const parts = scope.split("/").filter((part) => part !== "" && !/^\d+$/.test(part));
  return parts.join("/").replaceAll("/[", "[");
}

/** Whether the path `step` is `ancestor` or lies below it. */
export function isWithin(step: string, ancestor: string): boolean {
  return ancestor === "" || (step.startsWith(ancestor) && "/[".includes(step.charAt(ancestor.length)));
}
