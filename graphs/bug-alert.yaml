description: Mails the list of open bugs if there are more than ten. It needs GitHub, and no model.
# To check every weekday morning, and mail with no approval:
# on: { schedule: [{ cron: "0 8 * * 1-5", inputs: { to: you@example.com } }] }
# permissions: { allow: [{ tool: mail.send, with: { to: you@example.com } }] }
inputs:
  to: { type: string }
  above: { type: integer, default: 10 }
  language: { type: string, enum: [en, zh], default: en }
steps:
  bugs:
    agent: operations/issue-tracker
    tool: github.search_issues
    with: { query: "", labels: [bug], limit: 100 }
  # `total` counts every match, while `count` stops at the limit.
  headline:
    template: >-
      {%- assign bugs = steps.bugs.output %}
      {%- if inputs.language == "zh" %}${{ bugs.repo }} 未解决的缺陷：${{ bugs.total }} 个
      {%- else %}Open bugs in ${{ bugs.repo }}: ${{ bugs.total }}{% endif %}
  mail:
    if: steps.bugs.output.total > inputs.above
    agent: communications/mail-clerk
    tool: mail.send
    with:
      to: ${{ inputs.to }}
      subject: ${{ steps.headline.output }}
      body: ${{ steps.bugs.text }}
output: |-
  ${{ steps.headline.output }}
  {% if steps.mail.output %}${{ steps.mail.text }}{% elsif inputs.language == "zh" %}未发送邮件。{% else %}No mail was sent.{% endif %}
