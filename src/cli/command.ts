// What every command uses. Commands import the service's code only when they run, so that `--help` stays fast.
import { text } from 'node:stream/consumers';
import type { Static, TSchema } from '@sinclair/typebox';
import { InvalidArgumentError } from 'commander';
import type { Runtime } from '../app/runtime.js';
import { ServiceError } from '../errors.js';
import { isContainer, tryParseExactJson } from '../lib/json.js';
import type { JsonObject } from '../schemas/json.js';
import type { Output } from './output.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, awaiting: 3, retrying: 4, interrupted: 130 } as const;

export const URL_OPTION = ['--url <url>', 'use the server at this address, with ADMIN_TOKEN as the token'] as const;

interface Closable {
  close(): Promise<void>;
}

/** Under npm one Ctrl-C arrives twice, from the terminal and from npm. Only a later one forces an exit. */
const SAME_KEYPRESS_MS = 1000;

/** A command's output, its signal handling, and the resources to close when it ends. */
export class Context {
  readonly #resources: Closable[] = [];
  #signal: AbortSignal | undefined;

  constructor(readonly out: Output) {}

  get interrupted(): boolean {
    return this.#signal?.aborted ?? false;
  }

  /** Returns a signal that aborts on SIGINT, SIGTERM or SIGHUP. Until this is called, those end the process at once. */
  watchSignals(): AbortSignal {
    return (this.#signal ??= abortOnProcessSignals());
  }

  /** Opens everything that needs no database. */
  async openRuntime(logLevel: string): Promise<Runtime> {
    const { openRuntime } = await import('../app/runtime.js');
    return this.closeOnExit(await openRuntime(logLevel));
  }

  closeOnExit<T extends Closable>(resource: T): T {
    this.#resources.unshift(resource);
    return resource;
  }

  async close(): Promise<void> {
    for (const resource of this.#resources) await resource.close();
  }
}

function abortOnProcessSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      if (signal === 'SIGINT' && performance.now() - firstAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

export function jsonObject(text: string): JsonObject {
  const value = tryParseExactJson(text);
  if (isContainer(value) && !Array.isArray(value)) return value;
  throw new InvalidArgumentError(`It must be a JSON object, such as '{"key": "value"}'.`);
}

/** Joins the words of an unquoted sentence, or reads all of stdin if the only word is `-`. */
export async function readText(words: readonly string[]): Promise<string> {
  return words.length === 1 && words[0] === '-' ? (await text(process.stdin)).trimEnd() : words.join(' ');
}

/** Validates a request against its route's schema, so that the same limits apply without a server. */
export async function validate<T extends TSchema>(schema: T, request: Static<T>): Promise<Static<T>> {
  const { schemaIssues } = await import('../config/files/validate.js');
  const [issue] = schemaIssues(schema, request);
  if (issue) throw new ServiceError('invalid_request', issue.message);
  return request;
}
