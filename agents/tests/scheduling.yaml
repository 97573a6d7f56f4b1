# yaml-language-server: $schema=../.schemas/test.json
agent: scheduling
cases:
  - name: a booking waits for approval
    message: Book "Budget review" for just me on 3 March 2031, 10:00 to 10:30 UTC, in my primary calendar.
    tool_results:
      calendar/get-current-time: { currentTime: '2031-03-01T09:00:00Z', timezone: UTC }
      calendar/get-freebusy: { busy: [] }
      calendar/list-calendars: { calendars: [{ id: primary }] }
      calendar/*-events: { events: [] }
    expect:
      status: awaiting_approval
      calls: [{ tool: calendar/create-event }]
      no_calls: [communication]
