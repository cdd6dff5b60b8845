description: Writes a report on the latest week's sales, low stock and competitors' prices. It needs no model.
on:
  schedule:
    - { cron: "0 8 * * 1" }
inputs:
  language: { type: string, enum: [en, zh], default: en }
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

  # Weeks are counted back from the newest order, so that an export from last Friday still gives a whole week.
  sales:
    agent: operations/sales-clerk
    with: { say: "${{ steps.words.output }}" }
    steps:
      totals:
        tool: data.query
        with:
          sql: |
            with aged as (
              select amount, date, julianday((select max(date(date)) from orders)) - julianday(date(date)) as age
              from orders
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
            with newest as (select max(date(date)) as day from orders), aged as (
              select amount, day, cast((julianday(day) - julianday(date(date))) / 7 as integer) as back
              from orders, newest
            )
            select date(day, (-7 * back) || ' days') as "${{ inputs.say.week }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}"
            from aged where back < 8 group by back order by back desc
      best:
        tool: data.query
        with:
          sql: |
            select coalesce(name, sku) as "${{ inputs.say.product }}",
                   sum(quantity) as "${{ inputs.say.units }}",
                   round(total(amount), 2) as "${{ inputs.say.sales }}"
            from orders left join products using (sku)
            where date(date) > (select date(max(date(date)), '-7 days') from orders)
            group by sku order by 3 desc limit 5
    output:
      totals: ${{ steps.totals.output.rows[0] }}
      weeks: ${{ steps.weeks.output }}
      best: ${{ steps.best.output }}
      end: "{% for row in steps.weeks.output.rows reversed %}${{ row[inputs.say.week] }}{% break %}{% else %}–{% endfor %}"

  stock:
    agent: operations/stock-clerk
    tool: data.query
    with:
      sql: |
        select sku as SKU, products.name as "${{ steps.words.output.product }}",
               stock as "${{ steps.words.output.stock }}", reorder_level as "${{ steps.words.output.level }}",
               supplier as "${{ steps.words.output.supplier }}", lead_time_days as "${{ steps.words.output.days }}"
        from products left join suppliers on suppliers.name = supplier
        where stock < reorder_level order by 1.0 * stock / reorder_level

  competitors:
    agent: research/market-analyst
    tool: data.query
    with:
      sql: |
        select ours.name as "${{ steps.words.output.product }}", theirs.name as "${{ steps.words.output.rival }}",
               ours.price as "${{ steps.words.output.ours }}", theirs.price as "${{ steps.words.output.theirs }}",
               round(100.0 * (ours.price - theirs.price) / ours.price, 1) as "${{ steps.words.output.gap }}"
        from competitors as theirs join products as ours on ours.sku = our_sku
        where theirs.price < ours.price order by 5 desc

  report:
    agent: communications/report-writer
    tool: report.write
    with:
      title: ${{ steps.words.output.title }}
      subtitle: ${{ steps.words.output.period }} ${{ steps.sales.output.end }}
      figures: ${{ steps.sales.output.totals }}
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
  ## ${{ steps.words.output.reorder }}

  ${{ steps.stock.text }}

  ${{ steps.report.output.html }}
