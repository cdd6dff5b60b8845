# Every key is optional. Keys and passwords belong in .env: see .env.example.

# OPENAI_API_KEY, OPENAI_BASE_URL and CADRE_MODEL in .env are enough for one model. Or name it here:
# models:
#   default:
#     model: qwen-plus
#     baseUrl: https://dashscope-intl.aliyuncs.com/compatible-mode/v1
#     apiKey: ${DASHSCOPE_API_KEY}

# Every agent is told this, after its own instructions.
instructions: Answer in the user's language. For Chinese, give a skill language "zh".

# Tools that only read run freely. Any other waits for your approval, unless it is allowed here.
permissions:
  allow:
    - "report.*" # These only add files to reports/.
    # - { tool: mail.send, with: { to: "*@your-company.com" } }

# Scripts run in a sandbox where there is one (Linux with bubblewrap). Elsewhere only these may run.
scripts:
  trust: [news-sentiment-report, competitor-analysis]

# Who can sign in and approve, and the address at which their links reach `cadre serve`:
# people: { cfo: { email: cfo@example.com, roles: [finance] } }
# links: { url: "https://cadre.example.com" }

# Who is told when a run fails, waits for you, or misses its schedule:
# notify: { on: [failed, waiting, missed], mail: you@your-company.com }
