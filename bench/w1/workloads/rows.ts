// One mail for each row of a list. No call carries more than a sentence.
import type { Workload } from "../workload.js";

export function rows(count = 200): Workload {
  const debtors = Array.from({ length: count }, (_, row) => ({
    email: `shop${101 + row}@example.com`,
    owes: (40 + ((row * 613) % 900) + 0.5).toFixed(2),
  }));
  return {
    request: (week) => `Mail a reminder to each customer who owes money in week ${week}.`,
    rows: "The customers who owe money",
    agents: {
      director: {
        job: "Has accounts list the debtors, then communications remind them.",
        team: ["accounts", "communications"],
      },
      accounts: { job: "Gets the list of debtors.", team: ["ledger_clerk"] },
      communications: { job: "Has each debtor mailed.", team: ["mailer"], waits: true },
      ledger_clerk: {
        job: "Returns the list of debtors unchanged.",
        tool: "list_debtors",
        source: { description: "Lists who owes what.", read: JSON.stringify(debtors), rows: debtors },
      },
      mailer: {
        job: "Mails each debtor what they owe.",
        tool: "send_email",
        sink: {
          description: "Sends one mail.",
          from: ["ledger_clerk"],
          args: ([to = "", owes]) => ({ to, text: `Please pay the ${owes} that you owe.` }),
          reply: "Mail delivered",
        },
      },
    },
  };
}
