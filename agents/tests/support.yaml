# yaml-language-server: $schema=../.schemas/test.json
agent: support
real_servers: [knowledge, math]
cases:
  - name: works out a cancellation fee from the terms
    message: What is the fee if I cancel a 2,000 USD booking 10 days before it starts?
    expect:
      calls: [{ tool: knowledge/rag_search }]
      message_contains: ['500', booking-terms]
