import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { isJsonObject } from '../../schemas/json.js';
import type { Launch } from '../../config/servers/definition.js';
import type { Logger } from '../../telemetry/logger.js';
import { cutText } from '../../lib/text.js';
import { MAX_MESSAGE_BYTES, TOO_LARGE, Undelivered, UNREAD_REPLY } from './errors.js';
import type { Redact } from '../result.js';
import { readLines, startGroup, stopGroup, seedFolder } from './child-process.js';
import { atMost } from '../../lib/timers.js';

const STDERR_LINES = 30;
const STDERR_LINE_BYTES = 4096;
const EXCERPT_CHARS = 300;
/** Only a process that left the group can keep the pipes open for this long. */
const DRAIN_MS = 500;
const PARTING_MS = 2000;
/** Servers write a reply's id next to its opening or its closing brace. */
const ID_FIRST = /^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+)/;
const ID_LAST = /"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2.0")?\s*\}\s*$/;

/** In place of the SDK's, which stops only the launcher, and which probes the protocol with a second process. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Called as soon as the process is gone. `onclose` follows once its last output has been read. */
  onexit?: () => void;
  #child?: ChildProcessWithoutNullStreams;
  #drained?: Promise<unknown>;
  #closing?: Promise<void>;
  /** How the process ended, if it did so unasked. */
  #ending?: string;
  readonly #stderrTail: string[] = [];

  constructor(
    private readonly launch: Extract<Launch, { transport: 'stdio' }>,
    private readonly log: Logger,
    private readonly redact: Redact,
  ) {}

  // By these two the SDK knows a stdio transport, on which silence after its probe means an older server.
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.#child?.stderr;
  }

  async start(): Promise<void> {
    if (this.#closing) throw new Undelivered('the connection was closed.');
    const { command, args, env, cwd, seed } = this.launch;
    if (seed) seedFolder(cwd, seed);
    const child = (this.#child = startGroup(command, args, { env, cwd }));
    this.#drained = new Promise((resolve) => child.once('close', resolve));
    child.on('error', (error) => this.#end(this.#whyNotStarted(error)));
    child.on('exit', (code, signal) => this.#end(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    if (child.pid !== undefined) this.#read(child);
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) throw new Undelivered('its process has ended.');
    // JSON leaves these two unescaped, yet Node's `readline`, which many servers use, ends a line at them.
    const line = JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
    stdin.write(`${line}\n`);
    // A write that fails at once delivered nothing. One that fails later may have been read.
    if (stdin.errored) throw new Undelivered('its process has ended.');
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop());
  }

  /** How the process ended unasked, if it did, and the end of its stderr. Raw: it may hold secrets and paths. */
  lastWords(): { ending?: string; stderr: string } {
    return {
      ending: this.#ending && `'${basename(this.launch.command)}' ${this.#ending}.`,
      stderr: this.#stderrTail.join('\n'),
    };
  }

  #read(child: ChildProcessWithoutNullStreams): void {
    // A pipe breaks because the process is going. If it is not, it can no longer serve, and closing ends it.
    const broken = (): void => void setTimeout(() => this.#end('closed its pipes'), PARTING_MS).unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on('error', broken);
    child.stdout.on('end', broken);
    readLines(child.stdout, MAX_MESSAGE_BYTES, {
      line: (line) => this.#receive(line),
      overlong: (start, end) => {
        this.log.warn(`Skipped a message from a tool server: ${TOO_LARGE}`);
        const id = (ID_FIRST.exec(start) ?? ID_LAST.exec(end))?.[1];
        if (id) this.onmessage?.({ jsonrpc: '2.0', id: Number(id), error: { code: UNREAD_REPLY, message: TOO_LARGE } });
      },
    });
    readLines(child.stderr, STDERR_LINE_BYTES, {
      line: (line) => this.#noteStderr(line),
      overlong: (_start, end) => this.#noteStderr(`…${this.redact(end).slice(-EXCERPT_CHARS)}`),
    });
  }

  #receive(line: string): void {
    let message: unknown;
    try {
      message = JSON.parse(line.trim());
    } catch {
      // A banner or a log line, like JSON that is no message.
    }
    if (isJsonObject(message) && message.jsonrpc === '2.0') this.onmessage?.(message as JSONRPCMessage);
    else if (line.trim() && this.log.isLevelEnabled('debug')) {
      this.log.debug({ line: cutText(this.redact(line), EXCERPT_CHARS) }, "Skipped a line on a tool server's stdout");
    }
  }

  #noteStderr(line: string): void {
    if (!line.trim()) return;
    if (this.#stderrTail.push(line) > STDERR_LINES) this.#stderrTail.shift();
    this.log.debug({ line }, "A tool server's stderr");
  }

  #whyNotStarted({ code }: NodeJS.ErrnoException): string {
    if (!existsSync(this.launch.cwd)) return 'could not start, because its cwd does not exist';
    if (code === 'ENOENT') return 'was not found (ENOENT). Install it, or give its full path as the command';
    return `could not start (${code}). Check that it is an executable file`;
  }

  #end(ending: string): void {
    if (this.#closing) return;
    this.#ending = ending;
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
      // `onclose` may close again, and must then find `#closing` set.
      await Promise.resolve();
    }
    this.onclose?.();
  }
}
