import { destination, type DestinationStream, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Secrets } from './secrets.js';

export type { Logger };
export type LogDestination = 'stdout' | 'stderr' | DestinationStream;

/** Logs one JSON object per line. The finished line is redacted, which also covers nested fields and stack traces. */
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
