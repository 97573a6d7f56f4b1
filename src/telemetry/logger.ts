import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Secrets } from './secrets.js';

export type { Logger };

/** One JSON object a line. Each line is redacted whole, so a secret cannot hide in a nested field or a stack. */
export function createLogger(level: string, secrets: Secrets, stream: 'stdout' | 'stderr' = 'stdout'): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => secrets.redact(line) },
    },
    destination({ dest: stream === 'stdout' ? 1 : 2, sync: true }),
  );
}
