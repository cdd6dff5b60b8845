inputs:
  name: { type: string, default: "", description: part of a product's name or SKU }
  category: { type: string, default: "", description: "leave out, unless the user names one" }
  low: { type: boolean, default: false, description: true for low stock only }
  language: { type: string, enum: [en, zh], default: en }

steps:
  find:
    tool: data.query
    with:
      # A closing "s" is dropped, so that "keyboards" finds "Mechanical Keyboard". The category "all" is any.
      # Models give a product's name as its category, so a category that nothing has is sought among the names.
      sql: |
        select {% if inputs.language == "zh" -%}
          sku as SKU, name as 产品, category as 类别, stock as 库存, reorder_level as 补货线, price as 价格, supplier as 供应商
        {%- else -%}
          sku, name, category, stock, reorder_level, price, supplier
        {%- endif %}
        from products, (
          select sought, exists (select 1 from products where instr(lower(coalesce(category, '')), sought)) as is_category
          from (select rtrim(iif(lower(:category) = 'all', '', lower(trim(:category))), 's') as sought)
        )
        where instr(lower(concat_ws(' ', sku, name)), rtrim(lower(trim(:name)), 's'))
          and instr(lower(iif(is_category, coalesce(category, ''), name)), sought)
          {% if inputs.low %}and stock < reorder_level{% endif %}
        order by stock, sku
      params:
        name: ${{ inputs.name }}
        category: ${{ inputs.category }}
