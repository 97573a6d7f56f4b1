# yaml-language-server: $schema=../.schemas/test.json
agent: media-planner
real_servers: [planning, catalog, knowledge, math]
cases:
  - name: plans from the ranked products
    message: Plan 20,000 USD of sports video for March, and tell me what it would cost to cancel.
    expect:
      stop_reason: answer
      calls: [{ tool: catalog/rank_products }]
      message_contains: [publisher-]
