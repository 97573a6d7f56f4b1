// Writes the JSON Schemas that editors use for the files in the agents folder.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Type } from '@sinclair/typebox';
import { AgentFile, ExternalAgentsFile, ServerBlock, TenantFile } from '../src/config/files/schemas.js';
import { Script } from '../src/schemas/script.js';
import { TestFile } from '../src/testing/schema.js';

export const SCHEMAS_DIR = fileURLToPath(new URL('../agents/.schemas', import.meta.url));

// The service ignores keys that belong to other MCP clients, so a server block allows unknown keys.
const Servers = Type.Object({}, { additionalProperties: { $ref: '#/definitions/server' } });
const ServersFile = Type.Object(
  { servers: Type.Optional(Servers), mcpServers: Type.Optional(Servers) },
  { definitions: { server: { ...ServerBlock, additionalProperties: true } } },
);

export function editorSchemas(): Record<string, string> {
  const publish = (title: string, schema: object): string =>
    `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', title, allowComments: true, allowTrailingCommas: true, ...schema }, null, 2)}\n`;
  return {
    'agent.json': publish('Agent', {
      ...AgentFile,
      oneOf: [{ required: ['system_prompt'] }, { required: ['system_prompt_file'] }],
    }),
    'mcp-servers.json': publish('Tool servers', ServersFile),
    'tenant.json': publish('Tenant', TenantFile),
    'script.json': publish('Scripted model', Script),
    'test.json': publish('Agent tests', TestFile),
    'external-agents.json': publish('External sales agents', ExternalAgentsFile),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  mkdirSync(SCHEMAS_DIR, { recursive: true });
  for (const [name, text] of Object.entries(editorSchemas())) writeFileSync(join(SCHEMAS_DIR, name), text);
}
