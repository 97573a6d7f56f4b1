#!/usr/bin/env node
import module from 'node:module';
import { runCli } from './cli/cli.js';

// Node 22 and later then keep compiled code between starts.
module.enableCompileCache?.();

// A reader such as `head` may leave before the output ends.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

await runCli(process.argv.slice(2), {
  createServer: async (options) => (await import('./app/server.js')).createServer(options),
  openService: async (options) => (await import('./app/service.js')).openService(options, 'command'),
  copyToPostgres: async () => (await import('./app/service.js')).copyDatabase(),
  openRuntime: async (logLevel) => (await import('./app/runtime.js')).openRuntime(logLevel),
});

// All is closed, so a socket that a dependency left open must not keep the process. Pipes are written asynchronously.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
