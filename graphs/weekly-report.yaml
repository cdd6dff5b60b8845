description: Writes a report on the latest week's sales, low stock and competitors' prices. It needs no model.
on:
  schedule:
    - { cron: "0 8 * * 1" }
inputs:
  language: { type: string, enum: [en, zh], default: en }
  format: { type: string, default: html, description: "Any of html, pdf, docx and xlsx, with commas between" }
permissions: { allow: [report.write] }

steps:
  words:
    template: ${{ inputs[inputs.language] }}
    with:
      en:
        title: Weekly report
        period: The seven days to
        sales: Sales
        change: On the week before
        orders: Orders
        low: Low on stock
        trend: Sales by week
        week: Week to
        best: Best sellers this week
        product: Product
        units: Units
        reorder: To reorder
        stock: In stock
        level: Reorder level
        supplier: Supplier
        days: Lead time (days)
        rivals: Where competitors are cheaper
        rival: Competitor
        ours: Our price
        theirs: Their price
        gap: Gap (%)
        check: Check your files
        skipped: Orders that are not counted, since their date or amount cannot be read
      zh:
        title: 每周经营报告
        period: 七天数据，截至
        sales: 销售额
        change: 较上周
        orders: 订单数
        low: 低库存产品
        trend: 每周销售额
        week: 截至
        best: 本周畅销产品
        product: 产品
        units: 销量
        reorder: 待补货
        stock: 库存
        level: 补货线
        supplier: 供应商
        days: 交货期（天）
        rivals: 竞争对手价格更低的产品
        rival: 竞争对手
        ours: 我方价格
        theirs: 对方价格
        gap: 价差（%）
        check: 请检查数据文件
        skipped: 日期或金额无法识别、未计入的订单数

  # Weeks are counted back from the newest order, so that an export from last Friday still gives a whole week.
  sales:
    agent: operations/sales-clerk
    with:
      say: ${{ steps.words.output }}
      sold: |-
        sold as (
          select substr(date, 1, 10) as day, sku, quantity, amount from orders
          where date glob '[12]???-??-??*' and typeof(amount) in ('integer', 'real')
        )
    steps:
      totals:
        tool: data.query
        with:
          sql: |
            with ${{ inputs.sold }}, aged as (
              select amount, julianday((select max(day) from sold)) - julianday(day) as age from sold
            ), sums as (
              select total(amount) filter (where age < 7) as latest,
                     total(amount) filter (where age between 7 and 13) as earlier,
                     count(*) filter (where age < 7) as orders
              from aged
            )
            select round(latest, 2) as "${{ inputs.say.sales }}",
                   iif(earlier > 0, format('%+.1f%%', 100 * (latest / earlier - 1)), '–') as "${{ inputs.say.change }}",
                   orders as "${{ inputs.say.orders }}",
                   (select count(*) from products where stock < reorder_level) as "${{ inputs.say.low }}"
            from sums
      weeks:
        tool: data.query
        with:
          sql: |
            with ${{ inputs.sold }}, newest as (select max(day) as last from sold), aged as (
              select amount, last, cast((julianday(last) - julianday(day)) / 7 as integer) as back from sold, newest
            )
            select date(last, (-7 * back) || ' days') as "${{ inputs.say.week }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}"
            from aged where back < 8 group by back order by back desc
      best:
        tool: data.query
        with:
          sql: |
            with ${{ inputs.sold }}
            select coalesce((select name from products where products.sku = sold.sku), sku) as "${{ inputs.say.product }}",
                   sum(quantity) as "${{ inputs.say.units }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}"
            from sold where day > (select date(max(day), '-7 days') from sold)
            group by sku order by 3 desc limit 5
      skipped:
        tool: data.query
        with:
          sql: with ${{ inputs.sold }} select count(*) - (select count(*) from sold) as count from orders
    output:
      skipped: ${{ steps.skipped.output.rows[0].count }}
      totals: ${{ steps.totals.output.rows[0] }}
      weeks: ${{ steps.weeks.output }}
      best: ${{ steps.best.output }}
      end: "{% for row in steps.weeks.output.rows reversed %}${{ row[inputs.say.week] }}{% break %}{% else %}–{% endfor %}"

  stock:
    agent: operations/stock-clerk
    tool: data.query
    with:
      sql: |
        select sku as SKU, name as "${{ steps.words.output.product }}",
               stock as "${{ steps.words.output.stock }}", reorder_level as "${{ steps.words.output.level }}",
               supplier as "${{ steps.words.output.supplier }}",
               (select suppliers.lead_time_days from suppliers where suppliers.name = products.supplier)
                 as "${{ steps.words.output.days }}"
        from products
        where stock < reorder_level order by 1.0 * stock / reorder_level

  competitors:
    agent: research/market-analyst
    tool: data.query
    with:
      sql: |
        select ours.name as "${{ steps.words.output.product }}", theirs.name as "${{ steps.words.output.rival }}",
               ours.price as "${{ steps.words.output.ours }}", theirs.price as "${{ steps.words.output.theirs }}",
               round(100.0 * (ours.price - theirs.price) / ours.price, 1) as "${{ steps.words.output.gap }}"
        from competitors as theirs join products as ours on ours.sku = theirs.our_sku
        where theirs.price < ours.price order by 5 desc

  # What the files left in doubt stands in the report, since its figures may be wrong for it.
  doubts:
    template: |-
      {%- assign notes = steps.sales.output.best.notes | concat: steps.stock.output.notes | concat: steps.competitors.output.notes | uniq %}
      {%- if steps.sales.output.skipped > 0 or notes.size > 0 %}## ${{ steps.words.output.check }}
      {% if steps.sales.output.skipped > 0 %}
      - ${{ steps.words.output.skipped }}: ${{ steps.sales.output.skipped }}
      {%- endif %}
      {%- for note in notes %}
      - ${{ note | text }}
      {%- endfor %}

      {% endif %}

  report:
    agent: communications/report-writer
    tool: report.write
    with:
      title: ${{ steps.words.output.title }}
      subtitle: ${{ steps.words.output.period }} ${{ steps.sales.output.end }}
      format: "${{ inputs.format | remove: ' ' | split: ',' }}"
      figures: ${{ steps.sales.output.totals }}
      body: ${{ steps.doubts.output }}
      sections:
        - heading: ${{ steps.words.output.trend }}
          chart: { type: line, data: "${{ steps.sales.output.weeks }}" }
        - heading: ${{ steps.words.output.best }}
          table: ${{ steps.sales.output.best }}
        - heading: ${{ steps.words.output.reorder }}
          table: ${{ steps.stock.output }}
        - heading: ${{ steps.words.output.rivals }}
          table: ${{ steps.competitors.output }}

output: |
  # ${{ steps.words.output.title }}

  ${{ steps.words.output.period }} ${{ steps.sales.output.end }}

  {% for figure in steps.sales.output.totals %}- ${{ figure[0] }}: ${{ figure[1] }}
  {% endfor %}
  ${{ steps.doubts.output }}## ${{ steps.words.output.reorder }}

  ${{ steps.stock.text }}

  ${{ steps.report.output.html }}
  {%- for file in steps.report.output %}{% if "pdf docx xlsx" contains file[0] %}
  ${{ file[1] }}{% endif %}{% endfor %}
