inputs:
  currency: { type: string, default: "" }
  signature: { type: string, default: "" }
  language: { type: string, enum: [en, zh], default: en }

steps:
  sheet:
    tool: data.query
    with: { source: files, sql: select * from invoices limit 0 }

  # The sheet's own heading for each column: the first of these that it has. references/sheet.md lists them.
  headings:
    tool: data.query
    with:
      source: files
      sql: |
        select key as wanted, coalesce((
          select heading.value from json_each(names.value) as name, json_each(:headings) as heading
          where replace(heading.value, '_', '') = name.value order by name.key
        ), key) as heading
        from json_each('{
          "invoice": ["invoice", "invoiceno", "invoicenumber", "invoiceid", "发票号", "发票号码", "发票编号"],
          "customer": ["customer", "customername", "client", "客户", "客户名称"],
          "email": ["email", "emailaddress", "customeremail", "邮箱", "电子邮箱"],
          "amount": ["amountdue", "balance", "amount", "未付金额", "金额"],
          "due_date": ["duedate", "datedue", "到期日", "到期日期"],
          "status": ["status", "状态"]
        }') as names
      params:
        headings: "${{ steps.sheet.output.columns | json }}"

  # Each unpaid invoice that is past its date or has none. `doubt` names the column that a person should check.
  late:
    tool: data.query
    with:
      source: files
      sql: |
        with named as (
          select {% for row in steps.headings.output.rows %}invoices."${{ row.heading }}" as ${{ row.wanted }}
          {%- unless forloop.last %}, {% endunless %}{% endfor %}
          from invoices
        ), sheet as (
          select trim(invoice) as invoice, trim(customer) as customer, trim(email) as email, amount,
                 iif(due_date glob '[0-9][0-9][0-9][0-9]-*', date(due_date), null) as due,
                 lower(trim(coalesce(status, ''))) as status,
                 count(*) over (partition by upper(trim(invoice))) as copies
          from named
        )
        select invoice, upper(invoice) as key, customer, email, due, format('%,.2f', amount) as amount,
               case
                 when coalesce(invoice, '') = '' or copies > 1 then 'invoice'
                 when coalesce(customer, '') = '' then 'customer'
                 when coalesce(email, '') not like '%_@_%._%' then 'email'
                 when typeof(amount) not in ('integer', 'real') then 'amount'
                 when due is null then 'due_date'
                 when status not in ('', 'open', 'unpaid', 'overdue', 'due', 'sent', '未付', '未付款', '未支付', '逾期', '已逾期')
                   then 'status'
                 else ''
               end as doubt
        from sheet
        where status not in ('paid', 'cancelled', 'canceled', 'void', 'draft', '已付', '已付款', '已支付', '已取消', '作废')
          and (due is null or due < :today)
          and (amount is null or amount > 0)
        order by due, invoice
      params:
        today: ${{ run.date }}

  route:
    tool: mail.status

  # The route is part of the key, so that a trial which only fills outbox/ leaves the real reminders still to send.
  remind:
    forEach: "${{ steps.late.output.rows | where: 'doubt', '' }}"
    once: reminder:${{ steps.route.output.via }}:${{ item.key }}
    tool: mail.send
    with:
      via: ${{ steps.route.output.via }}
      to: ${{ item.email }}
      subject: >-
        {%- if inputs.language == "zh" %}付款提醒：发票 ${{ item.invoice }}
        {%- else %}Payment reminder: invoice ${{ item.invoice }}{% endif %}
      body: |-
        {%- assign amount = inputs.currency | append: " " | append: item.amount | strip -%}
        {%- if inputs.language == "zh" -%}
        尊敬的${{ item.customer }}：

        发票 ${{ item.invoice }}（金额 ${{ amount }}）已于 ${{ item.due }} 到期，我们尚未收到款项，烦请尽快安排付款。

        如已付款，或对发票有疑问，请直接回复本邮件。谢谢！

        ${{ inputs.signature | default: "财务部" }}
        {%- else -%}
        Dear ${{ item.customer }},

        Invoice ${{ item.invoice }} for ${{ amount }} was due on ${{ item.due | date: "%-d %B %Y" }}, and we have no record of its payment. Could you arrange it in the next few days?

        If you have already paid, or have a question about the invoice, please reply to this mail. Thank you.

        ${{ inputs.signature | default: "Accounts department" }}
        {%- endif %}

output: |
  {%- assign made = steps.remind.output | compact | size -%}
  {%- assign skipped = steps.remind.output | size | minus: made -%}
  {%- assign doubtful = steps.late.output.rows | reject: "doubt", "" -%}
  {%- if inputs.language == "zh" -%}
  {%- if steps.route.output.via == "smtp" %}已发送提醒：${{ made }} 封。
  {%- else %}已存入 outbox/ 但未发送：${{ made }} 封。在 .env 中设置 SMTP_HOST 后再次运行即可发送。{% endif %}
  此前已处理或本次被排除：${{ skipped }} 封。
  {%- for row in doubtful %}
  - 未提醒 ${{ row.invoice }}（${{ row.customer }}）：请检查 ${{ row.doubt }} 列。
  {%- endfor %}
  {%- else -%}
  {%- if steps.route.output.via == "smtp" %}Reminders sent: ${{ made }}.
  {%- else %}Reminders saved in outbox/ and not sent: ${{ made }}. To send them, set SMTP_HOST in .env and run this again.{% endif %}
  Done before, or left out by you: ${{ skipped }}.
  {%- for row in doubtful %}
  - No reminder for ${{ row.invoice }} (${{ row.customer }}): check its ${{ row.doubt }} cell.
  {%- endfor %}
  {%- endif %}
