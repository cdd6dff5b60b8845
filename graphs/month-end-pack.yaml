description: Writes a month's sales and unpaid invoices as a PDF, a Word file and a workbook. It needs no model.
# To have it on the first of each month:
# on: { schedule: [{ cron: "0 7 1 * *" }] }
inputs:
  month: { type: string, default: "", description: "Such as 2026-11; by default the latest ended month with orders" }
  currency: { type: string, default: USD, description: "The code of the currency that your files are in" }
  language: { type: string, enum: [en, zh], default: en }
  locale: { type: string, default: "", description: "How numbers and dates are written, such as de-DE" }
  format: { type: string, default: "pdf,docx,xlsx", description: "Any of html, pdf, docx and xlsx, with commas between" }
permissions: { allow: [report.write] }

steps:
  words:
    template: ${{ inputs[inputs.language] }}
    with:
      en:
        locale: en
        title: Month-end pack
        sales: Sales
        through: orders up to
        change: Monthly growth
        orders: Orders
        unpaid: Unpaid invoices due
        trend: Sales by month
        month: Month
        part: " (part)"
        categories: Sales by category
        category: Category
        other: Other
        share: Share
        customers: Sales by customer
        customer: Customer
        invoices: Unpaid invoices
        rule: These were due by the end of the month, and are still not marked as paid.
        invoice: Invoice
        due: Due
        amount: Amount
        all: All orders
        order: Order
        date: Date
        product: Product
        units: Units
        skipped: Rows that are not counted, since their date or amount cannot be read
      zh:
        locale: zh-CN
        title: 月末经营报告
        sales: 销售额
        through: 订单截至
        change: 环比增长
        orders: 订单数
        unpaid: 到期未付金额
        trend: 每月销售额
        month: 月份
        part: （部分）
        categories: 各品类销售额
        category: 品类
        other: 其他
        share: 占比
        customers: 各客户销售额
        customer: 客户
        invoices: 未付发票
        rule: 以下发票在月底前已到期，且至今未标记为已付款。
        invoice: 发票号
        due: 到期日
        amount: 金额
        all: 订单明细
        order: 订单号
        date: 日期
        product: 产品
        units: 销量
        skipped: 日期或金额无法识别、未计入的行数

  month:
    agent: operations/sales-clerk
    tool: data.query
    with:
      sql: |
        select coalesce(nullif(:month, ''), max(substr(date, 1, 7)), substr(:today, 1, 7)) as month
        from orders where date glob '[12]???-??-??*' and date < date(:today, 'start of month')
      params: { month: "${{ inputs.month | slice: 0, 7 }}", today: "${{ run.date }}" }

  sales:
    agent: operations/sales-clerk
    with:
      say: ${{ steps.words.output }}
      params: ${{ steps.month.output.rows[0] }}
      sold: |-
        counted as (
          select order_id, substr(date, 1, 10) as day, substr(date, 1, 7) as month, customer, sku, quantity, amount
          from orders where date glob '[12]???-??-??*' and typeof(amount) in ('integer', 'real')
        ), sold as (select * from counted where month = :month)
    steps:
      totals:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.sold }}, earlier as (
              select total(amount) as sales from counted where month = strftime('%Y-%m', :month || '-01', '-1 month')
                -- A month that the file covers only in part is nothing to compare with.
                and (select min(day) from counted) <= date(:month || '-07', '-1 month')
            )
            select round(total(amount), 2) as sales, count(*) as orders, max(day) as last,
                   total(amount) / (select sales from earlier where sales > 0) - 1 as change,
                   (select count(*) from orders) - (select count(*) from counted) as skipped
            from sold
      months:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.sold }}
            select month || iif((select min(day) from counted) > month || '-07', '${{ inputs.say.part }}', '')
                     as "${{ inputs.say.month }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}"
            from counted where month between strftime('%Y-%m', :month || '-01', '-11 months') and :month
            group by month order by month
      categories:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.sold }}
            select coalesce((select category from products where products.sku = sold.sku), '${{ inputs.say.other }}')
                     as "${{ inputs.say.category }}",
                   sum(quantity) as "${{ inputs.say.units }}", round(total(amount), 2) as "${{ inputs.say.sales }}",
                   total(amount) / (select total(amount) from sold) as "${{ inputs.say.share }}"
            from sold group by 1 order by 3 desc
      customers:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.sold }}
            select customer as "${{ inputs.say.customer }}", count(*) as "${{ inputs.say.orders }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}",
                   total(amount) / (select total(amount) from sold) as "${{ inputs.say.share }}"
            from sold group by 1 order by 3 desc
      orders:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.sold }}
            select order_id as "${{ inputs.say.order }}", day as "${{ inputs.say.date }}",
                   customer as "${{ inputs.say.customer }}",
                   coalesce((select name from products where products.sku = sold.sku), sku) as "${{ inputs.say.product }}",
                   quantity as "${{ inputs.say.units }}", amount as "${{ inputs.say.amount }}"
            from sold order by day, order_id
    output:
      totals: ${{ steps.totals.output.rows[0] }}
      months: ${{ steps.months.output }}
      categories: ${{ steps.categories.output }}
      customers: ${{ steps.customers.output }}
      orders: ${{ steps.orders.output }}

  billing:
    agent: operations/billing-clerk
    with:
      say: ${{ steps.words.output }}
      params: ${{ steps.month.output.rows[0] }}
      owed: |-
        unpaid as (
          select *, coalesce(due_date glob '[12]???-??-??*', 0) and typeof(amount) in ('integer', 'real') as readable
          from invoices where lower(trim(coalesce(status, '')))
            not in ('paid', 'cancelled', 'canceled', 'void', 'draft', '已付', '已付款', '已支付', '已取消', '作废')
        ), owed as (select * from unpaid where readable and substr(due_date, 1, 7) <= :month)
    steps:
      totals:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.owed }}
            select round(total(amount), 2) as owed, (select count(*) from unpaid where not readable) as skipped from owed
      invoices:
        tool: data.query
        with:
          params: ${{ inputs.params }}
          sql: |
            with ${{ inputs.owed }}
            select invoice as "${{ inputs.say.invoice }}", customer as "${{ inputs.say.customer }}",
                   substr(due_date, 1, 10) as "${{ inputs.say.due }}", amount as "${{ inputs.say.amount }}"
            from owed order by 3, 1
    output:
      totals: ${{ steps.totals.output.rows[0] }}
      invoices: ${{ steps.invoices.output }}

  pack:
    agent: communications/report-writer
    with:
      say: ${{ steps.words.output }}
      month: ${{ steps.month.output.rows[0].month }}
      locale: "${{ inputs.locale | default: steps.words.output.locale }}"
      skipped: "${{ steps.sales.output.totals.skipped | plus: steps.billing.output.totals.skipped }}"
    steps:
      write:
        tool: report.write
        with:
          title: ${{ inputs.say.title }}
          subtitle: >-
            ${{ inputs.month | day: "month", inputs.locale }}
            {%- if steps.sales.output.totals.last %}
            · ${{ inputs.say.through }} ${{ steps.sales.output.totals.last | day: inputs.locale }}{% endif %}
          file: ${{ inputs.say.title }} ${{ inputs.month }}
          format: "${{ inputs.format | remove: ' ' | split: ',' }}"
          locale: ${{ inputs.locale }}
          currency: ${{ inputs.currency }}
          money: ["${{ inputs.say.sales }}", "${{ inputs.say.amount }}", "${{ inputs.say.unpaid }}"]
          percent: ["${{ inputs.say.change }}", "${{ inputs.say.share }}"]
          figures:
            - ["${{ inputs.say.sales }}", "${{ steps.sales.output.totals.sales }}"]
            - ["${{ inputs.say.change }}", "${{ steps.sales.output.totals.change }}"]
            - ["${{ inputs.say.orders }}", "${{ steps.sales.output.totals.orders }}"]
            - ["${{ inputs.say.unpaid }}", "${{ steps.billing.output.totals.owed }}"]
          body: "{% if inputs.skipped > 0 %}> ${{ inputs.say.skipped }}: ${{ inputs.skipped }}{% endif %}"
          sections:
            - heading: ${{ inputs.say.trend }}
              chart: { data: "${{ steps.sales.output.months }}" }
            - heading: ${{ inputs.say.categories }}
              table: ${{ steps.sales.output.categories }}
              chart: { y: "${{ inputs.say.sales }}" }
            - heading: ${{ inputs.say.invoices }}
              body: ${{ inputs.say.rule }}
              table: ${{ steps.billing.output.invoices }}
            - heading: ${{ inputs.say.customers }}
              table: ${{ steps.sales.output.customers }}
            - heading: ${{ inputs.say.all }}
              table: ${{ steps.sales.output.orders }}
    output: |
      # ${{ inputs.say.title }}

      ${{ inputs.month | day: "month", inputs.locale }}

      - ${{ inputs.say.sales }}: ${{ steps.sales.output.totals.sales | money: inputs.currency, inputs.locale }}
      - ${{ inputs.say.unpaid }}: ${{ steps.billing.output.totals.owed | money: inputs.currency, inputs.locale }}
      {%- if inputs.skipped > 0 %}
      - ${{ inputs.say.skipped }}: ${{ inputs.skipped }}
      {%- endif %}
      {% for file in steps.write.output %}{% if "html pdf docx xlsx" contains file[0] %}
      ${{ file[1] }}{% endif %}{% endfor %}
