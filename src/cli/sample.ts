/** What the starter company can do with no model, and with one. Neither needs an approval or a service. */
export const SAMPLE_GRAPH = "weekly-report";
export const SAMPLE_REQUEST = "Which products are low on stock?";
