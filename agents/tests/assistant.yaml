# yaml-language-server: $schema=../.schemas/test.json
agent: assistant
cases:
  - name: saves what it is asked to remember
    user: ann
    message: remember I am vegan
    tool_results:
      memory/remember: Saved.
    expect:
      calls: [{ tool: memory/remember, status: ok }]
      no_calls: [memory/forget]
