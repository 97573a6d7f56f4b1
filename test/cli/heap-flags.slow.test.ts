import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { spawnService } from '../support/service.js';
import { EVERYTHING, ROOT } from '../support/workspace.js';

test("the service starts with the image's NODE_OPTIONS, and its tool servers do not inherit them", async () => {
  const NODE_OPTIONS = /^ENV NODE_OPTIONS="(.+)"$/m.exec(readFileSync(join(ROOT, 'Dockerfile'), 'utf8'))![1]!;
  const service = await spawnService({
    env: { NODE_OPTIONS },
    files: {
      'agents/mcp_servers.json': { servers: { everything: EVERYTHING } },
      'agents/env.json': { system_prompt: 'Look.', model: 'script:scripts/env.json', tools: ['everything/get-env'] },
      'agents/scripts/env.json': {
        rules: [{ after: 'everything/get-env', reply: 'Done.' }, { call: { tool: 'everything/get-env' } }],
      },
    },
  });
  const { body } = await service.post('/agents/env/run', { message: 'Show the variables.' });
  const inherited = Object.keys(JSON.parse(body.tool_calls[0].result));
  expect(inherited).toContain('HOME');
  expect(inherited).not.toContain('NODE_OPTIONS');
});
