description: Writes a report on the sentiment of the news on a keyword, and mails it if you give an address.
# To get it every morning, with no approval:
# on: { schedule: [{ cron: "0 7 * * *", inputs: { keyword: standing desks, period: day, to: you@example.com } }] }
# permissions: { allow: [{ tool: mail.send, with: { to: you@example.com } }] }
inputs:
  keyword: { type: string }
  to: { type: string, default: "" }
  period: { type: string, enum: [day, week, month], default: week }
  language: { type: string, enum: [en, zh], default: en }
steps:
  news:
    agent: research/news-analyst
    skill: news-sentiment-report
    with:
      keyword: ${{ inputs.keyword }}
      to: ${{ inputs.to }}
      period: ${{ inputs.period }}
      language: ${{ inputs.language }}
