import { type Command, InvalidArgumentError } from 'commander';
import type { TokenService } from '../auth/tokens.js';
import type { Config } from '../config/config.js';
import type { Environment, EnvironmentOptions } from '../config/env/environment.js';
import type { Readiness } from '../agents/readiness.js';
import type { Runs } from '../runs/service.js';
import type { Sales } from '../sales/sales.js';
import type { JsonObject } from '../schemas/json.js';
import type { ToolPool } from '../tools/pool/pool.js';
import type { Output } from './output.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, awaitingApproval: 3, interrupted: 130 } as const;

export const URL_OPTION = ['--url <url>', 'use the server at this address, with ADMIN_TOKEN as the token'] as const;

interface Closable {
  close(): Promise<void>;
}

type Overrides = Pick<EnvironmentOptions, 'overrides'>;

/** What `main.ts` hands the commands. Each function loads its code when it is called, so that `--help` is quick. */
export interface Wiring {
  createServer(options: Overrides): Promise<Closable & { listen(): Promise<string> }>;
  /** Opens the database, and recovers no run. */
  openService(options: Overrides): Promise<Closable & { runs: Runs; tokens: TokenService }>;
  /** Gives the number of rows copied, by table. */
  copyToPostgres(): Promise<Record<string, number>>;
  /** All that needs no database. */
  openRuntime(
    logLevel: string,
  ): Promise<
    Closable & { environment: Environment; config: Config; pool: ToolPool; sales: Sales; readiness: Readiness }
  >;
}

export interface Context extends Wiring {
  out: Output;
  /** Aborts on SIGINT, SIGTERM or SIGHUP. Until this is called, those end the process at once. */
  interruption(): AbortSignal;
  /** Closes it when the command ends, however it ends. */
  closing<T extends Closable>(resource: T): T;
}

/** Adds one command to the program. Its action sets `process.exitCode`, or throws to fail with a message. */
export type AddCommand = (program: Command, context: Context) => void;

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

export function jsonObject(text: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // Refused below, like any other value that is no object.
  }
  if (value instanceof Object && !Array.isArray(value)) return value as JsonObject;
  throw new InvalidArgumentError(`It must be a JSON object, such as '{"key": "value"}'.`);
}
