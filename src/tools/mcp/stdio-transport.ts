import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { Launch } from '../../config/servers/definition.js';
import { stringifyJson } from '../../lib/json.js';
import { cutText } from '../../lib/text.js';
import { atMost } from '../../lib/timers.js';
import { isJsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Redact } from '../result.js';
import { readLines, seedFolder, startGroup, stopGroup } from './child-process.js';
import { MAX_MESSAGE_BYTES, NotSentError, TOO_LARGE, UNREAD_REPLY } from './errors.js';
import { parseMessage, TOO_MANY_VALUES, withinLimits } from './messages.js';

const STDERR_LINES = 30;
const STDERR_LINE_BYTES = 4096;
const EXCERPT_CHARS = 300;
const MAX_UNREAD_CHARS = 1024 * 1024;
/** How long to wait for the last output. Only a process that left the group keeps the pipes open this long. */
const DRAIN_MS = 500;
const EXIT_WAIT_MS = 2000;
/** Find the id of an oversized reply. Servers write it next to the opening or the closing brace. */
const ID_FIRST = /^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+)/;
const ID_LAST = /"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2.0")?\s*\}\s*$/;

/**
 * Replaces the SDK's stdio transport, which stops only the launcher (such as `npx`) and starts a second process to
 * probe the protocol revision.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Called as soon as the process exits. `onclose` follows once its last output has been read. */
  onexit?: () => void;
  #child?: ChildProcessWithoutNullStreams;
  #drained?: Promise<unknown>;
  #closing?: Promise<void>;
  /** How the process ended, unless `close` ended it. */
  #exitCause?: string;
  readonly #stderrTail: string[] = [];

  constructor(
    private readonly launch: Extract<Launch, { transport: 'stdio' }>,
    private readonly log: Logger,
    private readonly redact: Redact,
  ) {}

  // The SDK recognises a stdio transport by `pid` and `stderr`, and then treats an unanswered probe as an older server.
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.#child?.stderr;
  }

  async start(): Promise<void> {
    if (this.#closing) throw new NotSentError('the connection was closed.');
    const { command, args, env, cwd, seed } = this.launch;
    if (seed) seedFolder(cwd, seed);
    const child = (this.#child = startGroup(command, args, { env, cwd }));
    this.#drained = new Promise((resolve) => child.once('close', resolve));
    child.on('error', (error) => this.#onUnexpectedExit(this.#whyNotStarted(error)));
    child.on('exit', (code, signal) =>
      this.#onUnexpectedExit(signal ? `was ended by ${signal}` : `exited with code ${code}`),
    );
    if (child.pid !== undefined) this.#read(child);
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) throw new NotSentError('its process has ended.');
    // A server that sends requests and reads none of the answers must not fill our memory.
    if (!('method' in message) && stdin.writableLength > MAX_UNREAD_CHARS) return;
    // JSON does not escape U+2028 and U+2029, but Node's `readline`, which many servers use, treats them as line ends.
    const line = stringifyJson(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
    stdin.write(`${line}\n`);
    // A write that fails at once delivered nothing. One that fails later may have been read.
    if (stdin.errored) throw new NotSentError('its process has ended.');
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop());
  }

  /** Returns the cause of an unexpected exit and the end of stderr. Both may contain secrets and paths. */
  exitReport(): { exit?: string; stderr: string } {
    return {
      exit: this.#exitCause && `'${basename(this.launch.command)}' ${this.#exitCause}.`,
      stderr: this.#stderrTail.join('\n'),
    };
  }

  #read(child: ChildProcessWithoutNullStreams): void {
    // A broken pipe usually means that the process is exiting. If it stays alive it is unusable, so stop it.
    const broken = (): void => void setTimeout(() => this.#onUnexpectedExit('closed its pipes'), EXIT_WAIT_MS).unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on('error', broken);
    child.stdout.on('end', broken);
    readLines(child.stdout, MAX_MESSAGE_BYTES, {
      line: (line) => this.#receive(line),
      overlong: (start, end) => this.#skip(start, end, TOO_LARGE),
    });
    readLines(child.stderr, STDERR_LINE_BYTES, {
      line: (line) => this.#recordStderr(line),
      overlong: (_start, end) => this.#recordStderr(`…${this.redact(end).slice(-EXCERPT_CHARS)}`),
    });
  }

  /** Skips anything that is not a JSON-RPC message, such as a banner or a log line. */
  #receive(line: string): void {
    const json = line.includes('"jsonrpc"') ? withinLimits(line.trim()) : '';
    if (json === undefined)
      return this.#skip(line.slice(0, EXCERPT_CHARS), line.slice(-EXCERPT_CHARS), TOO_MANY_VALUES);
    const message = json && parseMessage(json);
    if (isJsonObject(message) && message.jsonrpc === '2.0') this.onmessage?.(message as JSONRPCMessage);
    else if (line.trim() && this.log.isLevelEnabled('debug')) {
      this.log.debug({ line: cutText(this.redact(line), EXCERPT_CHARS) }, "Skipped a line on a tool server's stdout");
    }
  }

  /** Fails the request that an unread message answers, if its id can be found. */
  #skip(start: string, end: string, message: string): void {
    this.log.warn(`Skipped a message from a tool server: ${message}`);
    const id = (ID_FIRST.exec(start) ?? ID_LAST.exec(end))?.[1];
    if (id) this.onmessage?.({ jsonrpc: '2.0', id: Number(id), error: { code: UNREAD_REPLY, message } });
  }

  #recordStderr(line: string): void {
    if (!line.trim()) return;
    if (this.#stderrTail.push(line) > STDERR_LINES) this.#stderrTail.shift();
    this.log.debug({ line }, "A tool server's stderr");
  }

  #whyNotStarted({ code }: NodeJS.ErrnoException): string {
    if (!existsSync(this.launch.cwd)) return 'could not start, because its cwd does not exist';
    if (code === 'ENOENT') return 'was not found (ENOENT). Install it, or give its full path as the command';
    return `could not start (${code}). Check that it is an executable file`;
  }

  #onUnexpectedExit(cause: string): void {
    if (this.#closing) return;
    this.#exitCause = cause;
    void this.close();
    this.onexit?.();
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    if (child?.pid !== undefined && this.#drained) {
      await stopGroup(child);
      await atMost(DRAIN_MS, this.#drained);
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    } else {
      // `onclose` may call `close` again, so wait until `#closing` is set.
      await Promise.resolve();
    }
    this.onclose?.();
  }
}
