import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startService } from '../support/service.js';
import { ROOT, workspace } from '../support/workspace.js';
import { cli, spawnCli } from './cli.js';

describe('the command line', () => {
  it('prints help and its version, whatever the environment holds', async () => {
    const dir = workspace({ '.env': 'PORT=bad' });
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect(await spawnCli(dir, ['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
    expect(await cli(dir, ['token', 'create', '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('--ttl'),
    });
  });

  it.each([
    [['chekc'], "Did you mean 'check'?"],
    [['run', 'notes'], "missing required argument 'message'"],
    [['run', 'notes', 'hi', '--context', '[1]'], 'JSON object'],
    [['approve', '--deny'], 'name the run'],
  ])('exits with 2 for %j, and starts nothing', async (args, message) => {
    const { code, stderr, json } = await cli(workspace(), [...args, '--json']);
    expect(code).toBe(2);
    expect(stderr).toContain(message);
    expect(json.error).toMatchObject({ type: 'invalid_request', message: expect.stringContaining(message) });
  });

  it('serves by default, and names a bad variable with no stack', async () => {
    expect(await spawnCli(workspace(), [], { PORT: 'eighty' })).toMatchObject({
      code: 1,
      stderr: 'error: PORT must be a whole number from 0 to 65535, but it is "eighty".\n',
    });
  });

  it('says so when it serves the samples, and when its port is taken', async () => {
    const first = await startService();
    expect(first.log()).toContain('the packaged samples are served');
    const second = await spawnCli(workspace(), ['--port', new URL(first.url).port]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Cannot listen on') });
  });
});
