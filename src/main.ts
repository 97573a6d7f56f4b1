#!/usr/bin/env node
import { messageOf } from './errors.js';
import { createServer } from './service.js';

try {
  const server = await createServer();
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => void server.close().then(() => process.exit(0)));
  }
  await server.listen();
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
