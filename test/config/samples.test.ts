import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { editorSchemas, SCHEMAS_DIR } from '../../scripts/schemas.js';
import { ROOT, workspace } from '../support/workspace.js';
import { openIn } from './open.js';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

describe('the samples', () => {
  it('load with no error or warning', async () => {
    const { snapshot } = await openIn(workspace());
    expect(snapshot.agents.has('notes')).toBe(true);
    expect([...snapshot.problems, ...snapshot.warnings]).toEqual([]);
  });
});

describe('the schemas for editors', () => {
  it('are up to date (npm run schemas)', () => {
    const committed = readdirSync(SCHEMAS_DIR).map((name) => [name, read(SCHEMAS_DIR, name)]);
    expect(Object.fromEntries(committed)).toEqual(editorSchemas());
  });

  it.each([
    ['agent.json', 'lead-qualification.json', { system_prompt: 'x', tool: [] }],
    ['mcp-servers.json', 'mcp_servers.yaml', { servers: { s: { scope: 'everyone' } } }],
    ['script.json', 'scripts/notes.json', { rules: [] }],
    ['tenant.json', 'tenants/publisher-a/tenant.json', { public: 'sometimes' }],
  ])('%s accepts its sample and refuses a mistake', (schema, sample, mistake) => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(read(SCHEMAS_DIR, schema)));
    expect(validate(parse(read(ROOT, 'agents', sample)))).toBe(true);
    expect(validate(mistake)).toBe(false);
  });
});
