// The mock over stdio. Its one argument is its options, as JSON.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { mockSession } from './mock-core.mjs';

const options = JSON.parse(process.argv[2] ?? '{}');
const note = (line) => options.diary && appendFileSync(options.diary, `${line}\n`);
note(`start ${process.pid}`);

if (options.launcher) {
  const args = [fileURLToPath(import.meta.url), JSON.stringify({ ...options, launcher: false, stubborn: true })];
  spawn(process.execPath, args, { stdio: 'inherit' });
} else serve();

function serve() {
  if (options.stubborn) {
    process.on('SIGTERM', () => note('TERM'));
    process.stdin.on('end', () => note('EOF'));
    // Exits eventually, so that a failing test leaves nothing behind.
    setTimeout(() => process.exit(), 120_000);
  }
  if (options.stderrBytes) process.stderr.write('chatter\n'.repeat(options.stderrBytes / 8));
  if (options.dieSaying && !(options.unless && existsSync(options.unless))) {
    writeSync(2, options.dieSaying);
    process.exit(3);
  }
  const handle = mockSession(options, {
    whoami: () => ({ pid: process.pid, env: process.env, cwd: process.cwd(), args: process.argv.slice(3) }),
    crash() {
      note('effect');
      process.exit(7);
    },
  });
  createInterface({ input: process.stdin }).on('line', (line) => {
    const message = JSON.parse(line);
    note(message.method);
    if (message.method === options.dieOn) process.exit(1);
    void handle(message, (reply) => {
      if (options.junk) process.stdout.write('warming up\n{"level":30}\n\n[1]\r\n{"jsonrpc":"2.0"}\n');
      process.stdout.write(
        `${JSON.stringify(reply)}\r\n`,
        () => message.method === options.dieAfter && process.exit(0),
      );
    });
  });
}
