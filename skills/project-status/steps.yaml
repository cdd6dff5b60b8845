inputs:
  repo: { type: string, default: "", description: "owner/name, if not the usual one" }
  language: { type: string, enum: [en, zh], default: en }

steps:
  words:
    template: ${{ inputs[inputs.language] }}
    with:
      en:
        title: Project status
        issues: Open issues
        commits: Commits in seven days
        stock: Low on stock
        newest: Only the newest are listed.
        columns:
          issues: ["#", Title, Labels, Assigned to, Link]
          commits: [Date, Commit, Author]
          stock: [SKU, Product, In stock, Reorder level]
      zh:
        title: 项目状态报告
        issues: 未解决的问题
        commits: 近七天的提交
        stock: 低库存产品
        newest: 仅列出最新的部分。
        columns:
          issues: ["#", 标题, 标签, 负责人, 链接]
          commits: [日期, 提交, 作者]
          stock: [SKU, 产品, 库存, 补货线]
  issues:
    tool: github.search_issues
    with: { query: "", limit: 50, repo: "${{ inputs.repo }}" }
  commits:
    tool: github.recent_commits
    with: { days: 7, limit: 100, repo: "${{ inputs.repo }}" }
  stock:
    tool: data.query
    with:
      sql: select sku, name, stock, reorder_level from products where stock < reorder_level order by stock
  report:
    tool: report.write
    with:
      title: ${{ steps.words.output.title }}
      subtitle: ${{ steps.issues.output.repo }}
      figures:
        - ["${{ steps.words.output.issues }}", "${{ steps.issues.output.total }}"]
        - [
            "${{ steps.words.output.commits }}",
            "${{ steps.commits.output.count }}{% if steps.commits.output.more %}+{% endif %}",
          ]
        - ["${{ steps.words.output.stock }}", "${{ steps.stock.output.rowCount }}"]
      sections:
        - heading: ${{ steps.words.output.issues }}
          body: "{% if steps.issues.output.more %}${{ steps.words.output.newest }}{% endif %}"
          table:
            rows: ${{ steps.issues.output.issues }}
            columns: [number, title, labels, assignees, url]
            headings: ${{ steps.words.output.columns.issues }}
        - heading: ${{ steps.words.output.commits }}
          body: "{% if steps.commits.output.more %}${{ steps.words.output.newest }}{% endif %}"
          table:
            rows: ${{ steps.commits.output.commits }}
            columns: [date, message, author]
            headings: ${{ steps.words.output.columns.commits }}
        - heading: ${{ steps.words.output.stock }}
          table:
            rows: ${{ steps.stock.output.rows }}
            columns: ${{ steps.stock.output.columns }}
            headings: ${{ steps.words.output.columns.stock }}

output: |
  # ${{ steps.words.output.title }}: ${{ steps.issues.output.repo }}

  - ${{ steps.words.output.issues }}: ${{ steps.issues.output.total }}
  - ${{ steps.words.output.commits }}: ${{ steps.commits.output.count }}{% if steps.commits.output.more %}+{% endif %}
  - ${{ steps.words.output.stock }}: ${{ steps.stock.output.rowCount }}

  ${{ steps.report.output.html }}
