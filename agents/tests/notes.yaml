# yaml-language-server: $schema=../.schemas/test.json
agent: notes
cases:
  - name: lists the notes
    message: list my notes
    tool_results:
      notes/list_directory: '[FILE] welcome.md'
    expect:
      calls: [{ tool: notes/list_directory, arguments: { path: . } }]
      no_calls: [notes/write_*]
      message_contains: [welcome.md]

  - name: says that a note is missing
    message: read holidays
    tool_results:
      - { tool: notes/read_text_file, error: 'ENOENT: no such file or directory' }
    expect:
      message_contains: [no such note]

  - name: a write waits for approval
    message: 'write shopping: oat milk'
    expect:
      status: awaiting_approval
      calls: [{ tool: notes/write_file, arguments: { path: shopping.md } }]

  - name: an approved write is sent
    message: 'write shopping: oat milk'
    decisions: [{ tool: notes/write_file, decision: approve }]
    tool_results:
      notes/write_file: Successfully wrote to shopping.md
    expect:
      status: completed
      calls: [{ tool: notes/write_file, status: ok }]
