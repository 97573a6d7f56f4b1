// Request bodies with attachments. They may be far larger than other bodies, so only a few are in memory at once.
import { randomUUID } from 'node:crypto';
import type { FastifyReply, FastifyRequest, RouteShorthandOptions } from 'fastify';
import { ServiceError } from '../../errors.js';
import { ByteBudget } from '../../lib/large-data.js';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { disconnectSignal } from './route.js';

/** Less than the time that a request has to arrive, so that the client gets the clearer error. */
const ROOM_WAIT_MS = 50_000;
const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\:,[]{}');
/** No path is this deep or has so long a key, which bounds the work of comparing them. */
const [MAX_DEPTH, MAX_KEY_BYTES] = [12, 32];

const budget = new ByteBudget(LIMITS.transferBytes, 2 * LIMITS.transferBytes);
const uploads = new WeakMap<FastifyRequest, Upload>();

/**
 * Returns the options of a route that takes attachments. Each path says where a body holds their data, as keys joined by
 * dots, to which arrays add nothing. The route's handler calls `releaseUpload` once they are stored. A path that ends
 * in `.*` covers the string fields at any depth of an object that the handler never reads, and their text is dropped.
 */
export function withAttachments(...paths: string[]): Pick<RouteShorthandOptions, 'bodyLimit' | 'preParsing'> {
  return {
    bodyLimit: LIMITS.uploadBodyBytes,
    preParsing(request, reply, _payload, next) {
      const length = Number(request.headers['content-length'] ?? LIMITS.uploadBodyBytes);
      if (length > LIMITS.bodyBytes && length <= LIMITS.uploadBodyBytes) watch(request, reply, paths, length);
      next();
    },
  };
}

/** Reads as much as any other body may have, and the rest only once there is room. A chunked body may prove small. */
function watch(request: FastifyRequest, reply: FastifyReply, paths: string[], length: number): void {
  const { raw } = request;
  const upload = new Upload(paths);
  // Fastify's reader of the body answers with this error, and lets go of what it has read.
  const fail = (error: unknown): unknown => raw.listenerCount('error') > 0 && raw.emit('error', error);
  raw.on('data', function onData(chunk: Buffer) {
    upload.scan(chunk);
    if (upload.length <= LIMITS.bodyBytes) return;
    const isFirst = !uploads.has(request);
    uploads.set(request, upload);
    if (upload.isTooLarge) {
      raw.off('data', onData);
      queueMicrotask(() => fail(restTooLarge()));
    } else if (isFirst) {
      raw.pause();
      void takeRoom(budget, request, reply, length)
        .then((release) => (upload.release = release), fail)
        .finally(() => raw.resume());
    }
  });
}

/** Waits for room in a budget. It is given back when the response closes, or earlier by the returned function. */
export async function takeRoom(
  from: ByteBudget,
  { caller }: FastifyRequest,
  reply: FastifyReply,
  bytes: number,
): Promise<() => void> {
  const signal = AbortSignal.any([disconnectSignal(reply), AbortSignal.timeout(ROOM_WAIT_MS)]);
  let giveBack: (() => void) | undefined = await from.take(caller.name, bytes, signal).catch(() => {
    const message = 'Too many attachments are being transferred at once. Try again shortly.';
    throw new ServiceError('overloaded', message, { code: 'transfers_busy' });
  });
  const release = (): void => {
    giveBack?.();
    giveBack = undefined;
  };
  if (reply.raw.destroyed) release();
  else reply.raw.once('close', release);
  return release;
}

/** Parses a body with `parse`. If it is an upload, the data of its attachments bypass that. */
export function parseUpload(request: FastifyRequest, json: Buffer, parse: (json: Buffer) => unknown): unknown {
  const upload = uploads.get(request);
  if (!upload) return parse(json);
  if (upload.isTooLarge) throw restTooLarge();
  const mark = randomUUID();
  const data = new Map<string, Buffer>();
  const rest: Buffer[] = [];
  let copied = 0;
  for (const [start, end] of upload.ranges) {
    const key = `${mark}:${data.size}`;
    data.set(key, json.subarray(start, end));
    rest.push(json.subarray(copied, start), Buffer.from(`"${key}"`));
    copied = end;
  }
  const body = parse(Buffer.concat([...rest, json.subarray(copied)]));
  replaceData(body, upload.paths, (key) => {
    const quoted = data.get(key);
    if (!quoted) return key;
    return quoted.includes('\\') ? String(parse(quoted)) : quoted.toString('utf8', 1, quoted.length - 1);
  });
  return body;
}

/** Drops the attachments' data from a request, which lives for as long as its caller waits, and admits the next upload. */
export function releaseUpload(request: FastifyRequest): void {
  const upload = uploads.get(request);
  if (!upload) return;
  replaceData(request.body, upload.paths, () => '');
  upload.release?.();
}

function restTooLarge(): ServiceError {
  const message = `The body is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB, not counting the data of attachments. Send less.`;
  return new ServiceError('invalid_request', message, { status: 413 });
}

/**
 * Finds the data of attachments in JSON as it arrives. The rest has the limit of any other body, and is measured before
 * it is parsed, because 32 MiB of small values would take seconds.
 */
class Upload {
  length = 0;
  /** Where each string of data starts and ends, with its quotes. */
  readonly ranges: [number, number][] = [];
  release?: () => void;
  #otherBytes = 0;
  /** The current key of each open object, and null for each open array. */
  readonly #keys: (string | null)[] = [];
  #inside?: 'key' | 'data' | 'other';
  #start = 0;
  #isEscaped = false;
  #isAfterColon = false;

  constructor(readonly paths: readonly string[]) {}

  get isTooLarge(): boolean {
    return this.#otherBytes > LIMITS.bodyBytes;
  }

  scan(chunk: Buffer): void {
    const isAllData = this.#inside === 'data' && !this.#isEscaped && !chunk.includes('"') && !chunk.includes('\\');
    for (let at = 0; !isAllData && at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (this.#inside !== 'data') this.#otherBytes++;
      if (this.#inside) this.#readInString(byte, this.length + at);
      else this.#readOutside(byte, this.length + at);
    }
    this.length += chunk.length;
  }

  #readInString(byte: number, offset: number): void {
    if (byte === QUOTE && !this.#isEscaped) {
      if (this.#inside === 'data') this.ranges.push([this.#start, offset + 1]);
      this.#inside = undefined;
    } else if (this.#inside === 'key' && offset - this.#start <= MAX_KEY_BYTES) {
      this.#keys.push(`${this.#keys.pop()}${String.fromCharCode(byte)}`);
    }
    this.#isEscaped = byte === BACKSLASH && !this.#isEscaped;
  }

  #readOutside(byte: number, offset: number): void {
    const keys = this.#keys;
    if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) keys.push(byte === OPEN_OBJECT ? '' : null);
    else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) keys.pop();
    if (byte === COLON || byte === COMMA || byte === OPEN_OBJECT) this.#isAfterColon = byte === COLON;
    if (byte !== QUOTE) return;

    this.#start = offset;
    if (typeof keys.at(-1) !== 'string') this.#inside = 'other';
    else if (this.#isAfterColon) this.#inside = this.#isAtData() ? 'data' : 'other';
    else {
      keys[keys.length - 1] = '';
      this.#inside = 'key';
    }
  }

  #isAtData(): boolean {
    if (this.#keys.length > MAX_DEPTH) return false;
    const keys = this.#keys.filter((key) => key !== null);
    const path = keys.join('.');
    const covers = (each: string): boolean =>
      each.endsWith('.*') ? path.startsWith(each.slice(0, -1)) : path === each;
    return this.paths.some(covers) && !keys.some((key) => key.includes('.'));
  }
}

/** Replaces each string at these paths, in place. */
function replaceData(body: unknown, paths: readonly string[], replace: (data: string) => string): void {
  function visit(value: unknown, keys: string[]): void {
    if (Array.isArray(value)) for (const item of value) visit(item, keys);
    if (!isJsonObject(value)) return;
    const [key = '', ...deeper] = keys;
    const field = value[key];
    if (deeper.length > 0) visit(field, deeper);
    else if (typeof field === 'string') value[key] = replace(field);
  }
  for (const path of paths) visit(body, path.split('.'));
}
