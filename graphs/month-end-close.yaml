description: Reconciles a bank file with the invoices, chases what is missing, and mails the month's pack once it is signed.
on: { file: { path: "data/bank-*.{csv,xlsx}" } }
inputs:
  path: { type: string, description: "The bank's file for one month, such as data/bank-2026-12.csv" }
with:
  to: board@example.com
  currency: USD
  # Your bank's columns, as `cadre tools call data.schema` spells them. Invoice numbers are looked for in `details`.
  bank: { date: date, amount: amount, details: [name, reference] }
permissions:
  allow: [report.write]
  # To have finance sign the last mail by link, and nobody else, once cadre.yaml names your people:
  # ask: [{ tool: mail.send, with: { subject: "Month-end close *" }, approvers: [finance], remind: 1d }]

steps:
  read:
    agent: operations/billing-clerk
    steps:
      files: { tool: data.schema }
      found:
        template: "${{ steps.files.output.tables | where: 'file', inputs.path | map: 'name' | first | default: '' }}"
      missing:
        if: steps.found.output == ""
        fail: >-
          ${{ inputs.path }} is no table that can be read. Give a CSV or XLSX file as data/NAME.
          ${{ steps.files.output.notes | join: " " }}
      bank:
        needs: missing
        template: |-
          bank as materialized (
            select rowid as line, file."${{ inputs.bank.date }}" as date, file."${{ inputs.bank.amount }}" as amount,
                   concat_ws(' · '{% for column in inputs.bank.details %}, file."${{ column }}"{% endfor %}) as details
            from "${{ steps.found.output }}" as file
          )
      # The month is the one that most of the lines are in.
      month:
        tool: data.query
        with:
          source: files
          sql: |
            with ${{ steps.bank.output }}
            select (select substr(date, 1, 7) from bank group by 1 order by count(*) desc, 1 desc limit 1) as month,
                   count(amount) as lines,
                   count(*) filter (where typeof(amount) = 'text' or amount is not null
                     and coalesce(date, '') not glob '[12]???-??-??*') as unreadable
            from bank
      unreadable:
        if: steps.month.output.rows[0].unreadable > 0 or steps.month.output.rows[0].lines == 0
        fail: >-
          ${{ inputs.path }} is empty, or has a date or an amount that cannot be read, so nobody was chased.
          ${{ steps.month.output.notes | join: " " }} Mend the file, and the close starts again.
    output:
      month: ${{ steps.month.output.rows[0].month }}
      # A payment is for each invoice whose number it names, in any letter case and with or without its hyphen.
      tables: |-
        ${{ steps.bank.output }}, payments as materialized (
          select *, ' ' || replace(upper(details), '-', ' ') || ' ' as words from bank where amount > 0
        ), sheet as materialized (
          select rowid as id, trim(invoice) as invoice, customer, lower(trim(email)) as email, amount,
                 iif(due_date glob '[12]???-??-??*', substr(due_date, 1, 10), null) as due,
                 lower(trim(coalesce(status, ''))) in
                   ('paid', 'cancelled', 'canceled', 'void', 'draft', '已付', '已付款', '已支付', '已取消', '作废') as closed,
                 count(*) over (partition by upper(trim(invoice))) as copies,
                 '*[^0-9]' || replace(upper(nullif(trim(invoice), '')), '-', ' ') || '[^0-9]*' as pattern
          from invoices
        ), matches as materialized (
          select line, id, payments.amount as paid, sheet.amount as billed,
                 count(*) over payment as named, total(sheet.amount) over payment as together
          from payments join sheet on words glob pattern or words glob replace(pattern, ' ', '')
          window payment as (partition by line)
        )

  reconcile:
    agent: operations/billing-clerk
    with: { month: "${{ steps.read.output.month }}" }
    steps:
      invoices:
        tool: data.query
        with:
          source: files
          params: { month: "${{ inputs.month }}" }
          sql: |
            with ${{ steps.read.output.tables }}, receipts as (
              select id, total(iif(named = 1, paid, billed)) as received,
                     max(named > 1 and round(paid - together, 2) != 0) as unclear
              from matches group by id
            ), compared as (
              select *, round(amount - coalesce(received, 0), 2) as missing from sheet left join receipts using (id)
              where received is not null or not closed and (due is null or substr(due, 1, 7) <= :month)
            )
            select invoice as Invoice, customer as Customer, email as Email, due as Due, amount as Amount,
                   iif(unclear, null, round(coalesce(received, 0), 2)) as Received, iif(unclear, null, missing) as Missing,
                   case
                     when pattern is null or copies > 1 or typeof(amount) not in ('integer', 'real') then 'Check its row'
                     when unclear then 'Check a payment for several invoices'
                     when missing = 0 then 'Paid'
                     when missing < 0 then 'Overpaid'
                     when closed then 'Check its status'
                     when due is null then 'Check its due date'
                     when substr(due, 1, 7) > :month then 'Not yet due'
                     when coalesce(email, '') not like '%_@_%._%' or email glob '*[ ,;<]*' then 'Check its address'
                     else 'Owed'
                   end as Result
            from compared order by due, invoice
      unmatched:
        tool: data.query
        with:
          source: files
          sql: |
            with ${{ steps.read.output.tables }}
            select substr(date, 1, 10) as Date, details as Details, amount as Amount from payments
            where line not in (select line from matches where named = 1 or round(paid - together, 2) = 0)
      route: { tool: mail.status }
    output:
      invoices: ${{ steps.invoices.output }}
      unmatched: ${{ steps.unmatched.output }}
      owed: "${{ steps.invoices.output.rows | where: 'Result', 'Owed' }}"
      via: ${{ steps.route.output.via }}

  # One mail for each customer, approved as one batch. The close goes on if a mail is rejected or refused.
  chase:
    forEach: "${{ steps.reconcile.output.owed | group_by: 'Email' }}"
    once: "close:${{ steps.reconcile.output.via }}:${{ steps.read.output.month }}:${{ item.name }}"
    continueOnError: true
    agent: operations/billing-clerk
    tool: mail.send
    with:
      via: ${{ steps.reconcile.output.via }}
      to: ${{ item.name }}
      subject: 'Your account for ${{ steps.read.output.month | day: "month" }}'
      body: |-
        Dear ${{ item.items[0].Customer }},

        We are closing our books for the month, and our bank statement does not show ${{ item.items | sum: "Missing" | money: inputs.currency }} that was due for ${{ item.items | map: "Invoice" | join: ", " }}.

        Could you reply within five days, and say when it was paid or will be? Thank you.

        Accounts department

  replies:
    if: steps.reconcile.output.via == "smtp"
    wait: { replies: chase }
    timeout: 5d

  answers:
    agent: operations/billing-clerk
    tool: data.query
    with:
      source: files
      params:
        owed: "${{ steps.reconcile.output.owed | json }}"
        replies: "${{ steps.replies.output | json }}"
      sql: |
        select owed.value ->> 'Customer' as Customer, round(total(owed.value ->> 'Missing'), 2) as Missing,
               coalesce(substr(heard.value ->> '$.reply.unquoted', 1, 500), iif(heard.value is null, '(not mailed in this run)', '(no reply)')) as Reply
        from json_each(:owed) as owed left join json_each(:replies) as heard on heard.value ->> 'to' = owed.value ->> 'Email'
        group by owed.value ->> 'Email' order by Missing desc

  reconciliation:
    agent: communications/report-writer
    tool: report.write
    with:
      title: Bank reconciliation
      subtitle: '${{ steps.read.output.month | day: "month" }}'
      file: Bank reconciliation ${{ steps.read.output.month }}
      format: pdf
      currency: ${{ inputs.currency }}
      money: [Amount, Received, Missing, Still owed, Not matched]
      figures:
        Still owed: "${{ steps.reconcile.output.owed | sum: 'Missing' }}"
        Not matched: "${{ steps.reconcile.output.unmatched.rows | sum: 'Amount' }}"
      sections:
        - heading: Invoices
          table:
            rows: ${{ steps.reconcile.output.invoices.rows }}
            columns: [Invoice, Customer, Due, Amount, Received, Missing, Result]
        - { heading: What the customers say, table: "${{ steps.answers.output }}" }
        - { heading: Payments that fit no invoice, table: "${{ steps.reconcile.output.unmatched }}" }

  pack:
    needs: replies
    graph: month-end-pack
    with: { month: "${{ steps.read.output.month }}", currency: "${{ inputs.currency }}", format: pdf }

  # Approving this mail signs the close. The approver reads its files first, and can ask for a change to the note.
  sign:
    agent: communications/mail-clerk
    tool: mail.send
    with:
      to: ${{ inputs.to }}
      subject: 'Month-end close for ${{ steps.read.output.month | day: "month" }}'
      body: |-
        The bank reconciliation and the month's pack are attached.

        Still owed: ${{ steps.reconcile.output.owed | sum: "Missing" | money: inputs.currency }}. Payments that fit no invoice: ${{ steps.reconcile.output.unmatched.rowCount }}.
      attachments:
        - ${{ steps.reconciliation.output.pdf }}
        - "${{ steps.pack.files | find_exp: 'file', 'file contains \".pdf\"' }}"

output: >-
  The close for ${{ steps.read.output.month | day: "month" }} is
  {% if steps.sign.by %}signed by ${{ steps.sign.by }}{% if steps.sign.claimed %} (claimed){% endif %}{% else %}done{% endif %}. ${{ steps.sign.text }}
