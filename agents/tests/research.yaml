# yaml-language-server: $schema=../.schemas/test.json
agent: research
cases:
  - name: cites the page that it read
    message: When did the Harbour Line tram open?
    tool_results:
      websearch/tavily_search: 'Harbour Line history, https://trams.example/harbour: opened on 4 May 2019.'
      websearch/tavily_extract: The Harbour Line opened to passengers on 4 May 2019.
    expect:
      calls: [{ tool: websearch/tavily_search }]
      message_contains: ['2019', 'https://trams.example/harbour']
