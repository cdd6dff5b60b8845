import type { Unit } from "cadre-agents";

export async function ask(unit: Unit, task: string, userId: string, show: (answerSoFar: string) => void) {
  let answer = "";
  for await (const event of unit.stream({ task }, { context: { userId } })) {
    if (event.type === "answer.delta") answer += event.text;
    else if (event.type === "answer.reset") answer = "";
    else continue;
    show(answer);
  }
}
