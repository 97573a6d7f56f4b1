#!/usr/bin/env node
import module from 'node:module';
import { runCli } from './cli/cli.js';

// On Node 22 and later, this caches compiled code between starts.
module.enableCompileCache?.();

// A reader such as `head` may close the pipe before the output ends.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

await runCli(process.argv.slice(2));

// Exit explicitly, in case a dependency left a socket open. Flush first, because writes to a pipe are asynchronous.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
