// A conditional chain: check, look up, write. It carries a few words.
import type { Workload } from "../workload.js";

const LEAST = 20;

export const chain = (inStock = 12): Workload => ({
  request: (week) =>
    `If fewer than ${LEAST} lamps are in stock in week ${week}, order more from their supplier.`,
  agents: {
    director: {
      job: "Has operations check the stock, then purchasing order if need be.",
      team: ["operations", "purchasing"],
    },
    operations: { job: "Gets the count of lamps.", team: ["stock_clerk"] },
    purchasing: {
      job: "Has the supplier looked up, then the order placed.",
      team: ["supplier_clerk", "buyer"],
      waits: true,
    },
    stock_clerk: {
      job: "Returns the count of lamps.",
      tool: "count_lamps",
      source: {
        description: "Counts the lamps in stock.",
        read: `Lamps on the shelf: ${inStock}`,
        condition: {
          question: `Are fewer than ${LEAST} lamps in stock?`,
          isMet: (read) => Number(/\d+/.exec(read)?.[0]) < LEAST,
        },
      },
    },
    supplier_clerk: {
      job: "Returns the name of the lamps' supplier.",
      tool: "find_supplier",
      source: { description: "Names the supplier of lamps.", read: "Lumen Works" },
    },
    buyer: {
      job: "Orders lamps from their supplier.",
      tool: "order_lamps",
      waits: true,
      sink: {
        description: "Orders a box of lamps.",
        from: ["supplier_clerk"],
        args: ([supplier = ""]) => ({ supplier }),
        reply: "Order accepted",
      },
    },
  },
});
