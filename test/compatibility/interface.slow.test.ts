import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { ROOT } from '../support/workspace.js';
import { openApiChanges, schemaChanges } from './breaking-changes.js';
import { fixturePath, FORMATS, readFixture } from './fixtures.js';
import { describeCommands, describePackage, describeService, typeErrors } from './interface.js';

function expectTools(released: Record<string, any>, today: Record<string, any>) {
  expect(Object.keys(today)).toEqual(expect.arrayContaining(Object.keys(released)));
  for (const [name, { inputSchema, outputSchema, annotations = {} }] of Object.entries(released)) {
    expect.soft(schemaChanges(inputSchema, today[name].inputSchema, 'input', name)).toEqual([]);
    expect.soft(schemaChanges(outputSchema, today[name].outputSchema, 'output', name)).toEqual([]);
    expect.soft(today[name].annotations ?? {}, name).toMatchObject(annotations);
  }
}

describe.each(FORMATS)('the interface of the release with format %i', (format) => {
  const released = JSON.parse(readFixture(format, 'interface.json'));

  test('its routes, MCP tools and metrics are still served', async () => {
    const today = await describeService(startService);
    expect.soft(openApiChanges(JSON.parse(readFixture(format, 'openapi.json')), today.openapi)).toEqual([]);
    expectTools(released.mcpTools, today.mcpTools);
    expectTools(released.tenantTools, today.tenantTools);
    expect.soft(today.mcpResources).toEqual(expect.arrayContaining(released.mcpResources));
    for (const [name, { type, labels }] of Object.entries<any>(released.metrics)) {
      expect.soft(today.metrics[name], name).toEqual({ type, labels: expect.arrayContaining(labels) });
    }
  });

  test('its exports, variables and file keys still exist', async () => {
    const today = await describePackage(ROOT);
    expect.soft(today).toMatchObject({ package: released.package, exports: released.exports });
    for (const [name, schema] of Object.entries(released.files)) {
      expect.soft(schemaChanges(schema, today.files[name], 'input', name)).toEqual([]);
    }

    expect.soft(today.variables).toEqual(expect.arrayContaining(released.variables));
    const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => readFileSync(join(ROOT, 'src', name), 'utf8'))
      .join('\n');
    const unread = released.variables.filter((name: string) => !new RegExp(`['{]${name}['}]`).test(sources));
    expect(unread).toEqual([]);
  });

  test('a program typed against it still compiles', async () => {
    expect(await typeErrors(fixturePath(format, 'program.ts'), ROOT)).toBe('');
  });

  test('its commands still take their arguments and flags', async () => {
    const today = await describeCommands(ROOT);
    for (const [name, command] of Object.entries<any>(released.commands)) {
      expect.soft(today[name]?.flags, name).toEqual(expect.arrayContaining(command.flags));
      expect.soft(today[name]?.arguments.slice(0, command.arguments.length), name).toEqual(command.arguments);
      const added = today[name]?.arguments.slice(command.arguments.length);
      expect.soft(added?.join(''), `${name} may gain only optional arguments`).not.toContain('<');
    }
  });
});
