// Sends generated requests to each documented route. The argument is the path of the Schemathesis executable.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withSampleService } from './sample-service.mjs';

// `not_a_server_error` is left out, since an agent without its key rightly fails. The log shows unexpected errors.
const CHECKS = [
  'status_code_conformance',
  'content_type_conformance',
  'response_headers_conformance',
  'response_schema_conformance',
  'unsupported_method',
];

const ADMIN_TOKEN = randomUUID();
await withSampleService({ ADMIN_TOKEN }, async (url, logLines) => {
  const cwd = await mkdtemp(join(tmpdir(), 'schemathesis-'));
  await writeFile(join(cwd, 'schemathesis.toml'), configWith(await seedRuns(url)));
  const options = {
    header: `Authorization: Bearer ${ADMIN_TOKEN}`,
    checks: CHECKS.join(),
    seed: 1,
    'max-examples': 25,
    'max-time': 60,
    'max-redirects': 0,
    'generation-database': 'none',
    'suppress-health-check': 'all',
  };
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const fuzzer = spawn(process.argv[2], ['run', `${url}/openapi.json`, ...flags], {
    cwd,
    env: { PATH: process.env.PATH, DO_NOT_TRACK: '1' },
    stdio: 'inherit',
  });
  const [code] = await once(fuzzer, 'exit');
  await rm(cwd, { recursive: true, force: true });

  const unexpected = logLines.filter((line) => line.includes('"level":"error"'));
  for (const line of unexpected.slice(0, 20)) console.error(line);
  if (code !== 0 || unexpected.length > 0) process.exitCode = 1;
});

/** Starts some runs that finish and some that wait for approval. */
async function seedRuns(url) {
  const runs = [];
  for (const message of Array.from({ length: 10 }, (_, n) => (n % 2 ? 'list my notes' : `write n${n}: text`))) {
    const response = await fetch(`${url}/agents/notes/run`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify({ message }),
    });
    if (!response.ok) throw new Error(`Could not start a run: ${await response.text()}`);
    runs.push(await response.json());
  }
  return runs;
}

/** Mixes existing names into the generated ones, since nearly every generated name leads to a 404. */
function configWith(runs) {
  const known = {
    'path.id': runs.flatMap((run) => [run.run_id, run.thread_id]),
    'path.name': ['notes'],
    'path.tenant': ['publisher-a', 'publisher-b'],
    'body.model': ['notes'],
  };
  return Object.entries(known)
    .flatMap(([parameter, values], n) => [
      `dictionaries.d${n}.values = ${JSON.stringify(values)}`,
      `parameters."${parameter}" = { dictionary = "d${n}", probability = 0.8 }`,
    ])
    .join('\n');
}
