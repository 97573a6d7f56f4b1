# yaml-language-server: $schema=.schemas/mcp-servers.json
#
# Tool servers. A block from Claude Desktop, Cursor or VS Code goes, as it is, in mcp_servers.json beside this file.
# voice, websearch, calendar, communication and crm are built in, and need only their keys in .env.
servers:
  notes:
    # Installed with agent-runner. It reaches nothing outside the folders in `args`.
    command: mcp-server-filesystem
    args: ['.']
    # Notes are data, so they live beside the database. The folder starts as a copy of `seed`.
    cwd: ${DATA_DIR}/notes
    seed: sample-notes
    scope: shared

  # A remote server:
  # docs:
  #   url: https://docs.example/mcp
  #   auth_token: ${DOCS_TOKEN}
