// The log of `serve` on a terminal. It formats the same JSON lines that are written elsewhere, so secrets are already
// redacted and LOG_LEVEL is already applied.
import type { WriteStream } from 'node:tty';
import { prettyFactory } from 'pino-pretty';
import type { StartupSummary } from '../app/server.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import { escapeControls, table } from './output.js';

/** If start-up takes this long after its first entry, the entries are shown without waiting for the summary. */
const HOLD_MS = 10_000;

const STYLE = { bold: 1, green: 32, yellow: 33, grey: 90 };

interface Entry extends JsonObject {
  time: string;
  level: string;
  msg?: string;
  startup?: StartupSummary;
  err?: { message?: string; stack?: string };
}

/** Prints the start-up summary first, and then one line for each entry. */
export class TerminalLog {
  readonly #hasColors: boolean;
  readonly #pretty: (entry: object) => string;
  /** The entries logged during start-up, which wait until the summary has been printed. */
  #held: string[] | undefined = [];

  constructor(private readonly stream: WriteStream) {
    // `hasColors` honours NO_COLOR and TERM=dumb.
    this.#hasColors = stream.hasColors();
    this.#pretty = prettyFactory({ colorize: this.#hasColors, translateTime: 'SYS:HH:MM:ss' });
  }

  write(line: string): void {
    try {
      const entry = JSON.parse(line) as Entry;
      if (entry.startup) this.stream.write(this.#formatSummary(entry.startup));
      else this.#print(this.#formatEntry(entry));
    } catch {
      // Redaction can damage the JSON, for example when a secret is a number.
      this.#print(`${oneLine(line.trimEnd())}\n`);
    }
  }

  /** Prints the held entries. Call it when start-up has ended, whether or not it succeeded. */
  endStartup(): void {
    this.stream.write(this.#held?.join('') ?? '');
    this.#held = undefined;
  }

  #print(text: string): void {
    if (!this.#held) this.stream.write(text);
    else if (this.#held.push(text) === 1) setTimeout(() => this.endStartup(), HOLD_MS).unref();
  }

  #formatSummary({ url, agents, modelErrors }: StartupSummary): string {
    const ready = agents
      .filter((agent) => agent.ready)
      .map(({ name, scripted }) => name + (scripted ? ' (scripted)' : ''));
    const section = (title: string, isReady: boolean): string[] => {
      const listed = agents.filter((agent) => agent.ready === isReady && agent.problems.length > 0);
      const rows = listed.flatMap(({ name, problems }) =>
        problems.map((text, index) => [index === 0 ? name : '', text]),
      );
      return rows.length > 0 ? ['', this.#style('yellow', title), ...table(rows, '  ').map(oneLine)] : [];
    };
    const lines = [
      `Listening on ${this.#style('bold', oneLine(url))}`,
      ...table(
        [
          ['Console', `${url}/`],
          ['API docs', `${url}/docs`],
        ],
        '  ',
      ).map(oneLine),
      '',
      `${this.#style('green', 'Ready:')} ${oneLine(ready.join(', ')) || 'no agents'}`,
      ...section('Ready, with warnings:', true),
      ...section('Not ready:', false),
      ...modelErrors.flatMap((error) => ['', `  ${oneLine(error)}`]),
    ];
    return `${lines.join('\n')}\n\n`;
  }

  #formatEntry({ time, level, msg = '', err, ...fields }: Entry): string {
    let message = msg;
    let details: JsonObject = fields;
    if ('request_id' in fields && 'method' in fields) {
      const { method, path, status = '-', duration_ms, request_id, ...rest } = fields;
      message = `${[method, path, status, duration_ms].join(' ')} ms${msg === 'Request answered' ? '' : ` (${msg})`}`;
      // The id is long, and is needed only to find the line of a failed request.
      details = { ...rest, request_id: rest.error === undefined ? undefined : request_id };
    }
    const cause = level === 'error' ? err?.stack?.replace(/\s+/g, ' ') : err?.message;
    const pairs = oneLine(toPairs({ ...details, err: cause ?? err }).join(' '));
    const head = this.#pretty({ time, level, msg: oneLine(message) }).trimEnd();
    return `${head}${pairs && `  ${this.#style('grey', pairs)}`}\n`;
  }

  #style(name: keyof typeof STYLE, text: string): string {
    return this.#hasColors ? `\u001b[${STYLE[name]}m${text}\u001b[0m` : text;
  }
}

/** Writes each field as `key=value` or `outer.inner=value`, with the value as JSON unless it is a single word. */
function toPairs(fields: JsonObject, prefix = ''): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (isJsonObject(value)) return toPairs(value, `${prefix}${key}.`);
    return `${prefix}${key}=${typeof value === 'string' && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value)}`;
  });
}

/** Entries quote callers, models and tools, whose text must not control the terminal or start a line of its own. */
function oneLine(text: string): string {
  return escapeControls(text.replace(/\r?\n|[\u2028\u2029]/g, '\\n'));
}
