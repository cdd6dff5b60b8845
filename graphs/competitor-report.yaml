description: Writes a report that compares competitors' products with ours, with a model's advice.
# To run it on the first of each month:
# on: { schedule: [{ cron: "0 8 1 * *" }] }
inputs:
  about: { type: string, default: "", description: "One competitor, category or product; by default all" }
  language: { type: string, enum: [en, zh], default: en }
steps:
  compare:
    agent: research/market-analyst
    skill: competitor-analysis
    with:
      about: ${{ inputs.about }}
      language: ${{ inputs.language }}
