# yaml-language-server: $schema=.schemas/mcp-servers.json
#
# Tool servers. Paste a block from Claude Desktop, Cursor or VS Code, unchanged, into mcp_servers.json beside this file.
# voice, websearch, calendar, communication and crm are built in, and need only their keys in .env.
servers:
  notes:
    # Installed with agent-runner. It can access only the folders in `args`.
    command: mcp-server-filesystem
    args: ['.']
    # Notes are data, so they are stored beside the database. The folder starts as a copy of `seed`.
    cwd: ${DATA_DIR}/notes
    seed: sample-notes
    scope: shared

  # A remote server:
  # docs:
  #   url: https://docs.example/mcp
  #   auth_token: ${DOCS_TOKEN}
