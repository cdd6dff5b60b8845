inputs:
  place: { type: string, description: a city's English name }
  language: { type: string, enum: [en, zh], default: en }

steps:
  now:
    tool: weather.current
    with:
      place: ${{ inputs.place }}
      language: '{% if inputs.language == "zh" %}zh{% endif %}'

output: |-
  {%- assign now = steps.now.output -%}
  {%- if inputs.language == "zh" -%}
    ${{ now.place }}（${{ now.country }}）：${{ now.condition }}，${{ now.temperatureC }} °C
    {%- if now.feelsLikeC %}，体感 ${{ now.feelsLikeC }} °C{% endif %}
    {%- if now.humidityPercent %}，湿度 ${{ now.humidityPercent }}%{% endif %}
    {%- if now.windKph %}，风速 ${{ now.windKph }} km/h{% endif %}。观测于当地时间 ${{ now.observedAt }}。
  {%- else -%}
    ${{ steps.now.text }}
  {%- endif -%}
