import { destination, type DestinationStream, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Secrets } from './secrets.js';

export type { Logger };
export type LogDestination = 'stdout' | 'stderr' | DestinationStream;

/** One JSON object a line. Each line is redacted whole, so a secret cannot hide in a nested field or a stack. */
export function createLogger(level: string, secrets: Secrets, to: LogDestination = 'stdout'): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => secrets.redact(line) },
    },
    typeof to === 'string' ? destination({ dest: to === 'stdout' ? 1 : 2, sync: true }) : to,
  );
}
