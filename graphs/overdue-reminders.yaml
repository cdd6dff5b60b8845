description: Mails one reminder for each overdue invoice in data/, once you approve the batch. It needs no model.
# To have the batch ready for you every Tuesday:
# on: { schedule: [{ cron: "0 9 * * 2" }] }
inputs:
  currency: { type: string, default: "", description: "Written before each amount, such as EUR" }
  signature: { type: string, default: "", description: The mail's last line }
  language: { type: string, enum: [en, zh], default: en }
steps:
  remind:
    agent: operations/billing-clerk
    skill: overdue-reminders
    with:
      currency: ${{ inputs.currency }}
      signature: ${{ inputs.signature }}
      language: ${{ inputs.language }}
