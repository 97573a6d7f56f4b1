# yaml-language-server: $schema=../.schemas/test.json
agent: voice
cases:
  - name: a recording waits for approval
    message: Record "Our spring sale starts on Monday" in a warm voice.
    tool_results:
      voice/*voice*: [{ id: v1, name: Robin, description: Warm and calm }]
      voice/check_subscription: { character_count: 0, character_limit: 10000 }
    expect:
      status: awaiting_approval
      calls: [{ tool: voice/text_to_speech }]
