# yaml-language-server: $schema=../.schemas/test.json
agent: mileage
real_servers: [math]
cases:
  - name: asks for the distance
    message: claim a trip
    expect:
      status: awaiting_input
      calls: [{ tool: ask_user/ask }]

  - name: a short trip needs no approval
    message: claim a trip
    tool_results:
      ask_user/ask: 30 km
    expect:
      message: Your claim comes to 15 USD.

  - name: the user confirms a longer one
    message: claim 120 km
    expect:
      status: awaiting_approval
      calls: [{ tool: math/multiply, decider: user }]

  - name: a long trip needs an approver
    message: claim 400 km
    decisions: [{ tool: math/multiply, decision: approve }]
    expect:
      calls: [{ tool: math/multiply, decider: approver, status: ok }]
      message: Your claim comes to 200 USD.
