steps:
  totals:
    tool: data.query
    with:
      sql: |
        select region, count(*) as orders, round(total(amount), 2) as sales
        from orders group by region order by sales desc
