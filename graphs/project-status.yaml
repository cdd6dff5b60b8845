description: Writes a report of open issues, the week's commits and low stock. It needs GitHub, and no model.
# To run it every Friday:
# on: { schedule: [{ cron: "0 16 * * 5" }] }
inputs:
  language: { type: string, enum: [en, zh], default: en }
steps:
  status:
    agent: operations/issue-tracker
    skill: project-status
    with: { language: "${{ inputs.language }}" }
