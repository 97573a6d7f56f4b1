# yaml-language-server: $schema=../.schemas/test.json
agent: assistant
cases:
  - name: saves a fact
    message: remember I am vegan
    tool_results:
      memory/remember: Saved.
    expect:
      calls: [{ tool: memory/remember, arguments: { text: I am vegan } }]
