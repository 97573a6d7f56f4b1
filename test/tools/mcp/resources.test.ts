import { expect, test, vi } from 'vitest';
import { isAllowedUri } from '../../../src/tools/mcp/resource-and-prompt-tools.js';
import { EVERYTHING } from '../../support/workspace.js';
import { ask, askJson, call, command, startPool } from '../support.js';

test("exposes the reference server's resources within their prefixes, and its prompts", async () => {
  const resources = ['demo://resource/static/document/architecture.md', 'demo://resource/dynamic/text/'];
  const held = await startPool().lease(command(EVERYTHING, { resources, prompts: true }));

  expect(await askJson(held, 'list_resources')).toMatchObject({
    resources: [{ uri: resources[0] }],
    templates: [{ uriTemplate: 'demo://resource/dynamic/text/{resourceId}' }],
  });
  expect(await ask(held, 'read_resource', { uri: resources[0] })).toContain('# Everything Server');
  expect(await ask(held, 'read_resource', { uri: 'demo://resource/dynamic/text/3' })).toContain('Resource 3');

  const beforeSend = vi.fn(async () => {});
  const escape = { uri: 'demo://resource/dynamic/text/../blob/1' };
  expect(await call(held, 'read_resource', escape, { beforeSend })).toEqual({
    kind: 'not_sent',
    reason: expect.stringContaining(resources[1]!),
  });
  expect(beforeSend).not.toHaveBeenCalled();

  expect((await askJson(held, 'list_prompts')).prompts).toContainEqual(
    expect.objectContaining({ name: 'args-prompt' }),
  );
  expect(await ask(held, 'use_prompt', { name: 'args-prompt', arguments: { city: 'Oslo' } })).toMatch(/^user:\n.*Oslo/);
  expect(await call(held, 'use_prompt', { name: 'no-such-prompt' })).toMatchObject({ kind: 'result', isError: true });
});

const PREFIXES = ['file:///docs', 'https://wiki.example', 'memo://team-'];

test.each([
  'file:///docs',
  'file:///docs/a..b/notes..txt',
  'file:///docs/100%.txt',
  'file:///docs/caf%C3%A9%20menu.md',
  'https://wiki.example/page?q=1',
  'memo://team-7',
])('allows %s', (uri) => expect(isAllowedUri(uri, PREFIXES)).toBe(true));

test.each([
  'file:///etc/passwd',
  'file:///docs-private/a',
  'file:///docs/../secret',
  'file:///docs/..',
  'file:///docs/%2e%2E/secret',
  'file:///docs/..%2fsecret',
  'file:///docs/%252e%252e%252fsecret',
  'file:///docs/%ff/%2e%2e/%2e%2e/secret',
  'file:///docs/..\\secret',
  'file:///docs/.\t./secret',
  'file:///docs/..;/secret',
  'file:///docs/．．/secret',
  'https://wiki.example.other.example/',
  'https://wiki.example@other.example/',
])('refuses %s', (uri) => expect(isAllowedUri(uri, PREFIXES)).toBe(false));
