import type { Run, ToolCall } from '../schemas/run.js';

const numbers = new Intl.NumberFormat('en');
const relative = new Intl.RelativeTimeFormat('en');
const SECONDS_IN = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function number(value: number): string {
  return numbers.format(value);
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function dateAndTime(timestamp: string): string {
  return new Date(timestamp).toLocaleString([], { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
}

/** Formats a time relative to now, such as `5 minutes ago` or `in 2 hours`. */
export function fromNow(timestamp: string): string {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  const [unit, size] = SECONDS_IN.find((each) => Math.abs(seconds) >= each[1]) ?? [];
  if (unit && size) return relative.format(Math.round(seconds / size), unit);
  return seconds > 2 ? 'within a minute' : 'just now';
}

export function tokens({ input_tokens, output_tokens }: { input_tokens: number; output_tokens: number }): string {
  return `${number(input_tokens)} in, ${number(output_tokens)} out`;
}

export function toolName({ server, tool_name }: ToolCall): string {
  return server ? `${server}/${tool_name}` : tool_name;
}

/** Small amounts keep two significant digits, since one run often costs less than a cent. */
export function usd(amount: number | null): string {
  if (amount === null) return 'Unknown';
  const digits = amount > 0 && amount < 0.1 ? { minimumSignificantDigits: 2, maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

/** Names a run's caller. That of a schedule or a hook has a tab in it. */
export function callerName(caller: string): string {
  return caller.replace(/^trigger\t(.*)/, 'the triggers of $1');
}

/** An error may quote the web page that a proxy sent in place of a reply. Only that page's title is of any use. */
export function causeOf(message: string): string {
  const start = message.search(/<(?:!doctype html|html|head|body)\b/i);
  if (start < 0) return message;
  const title = /<(?:title|h1)>([^<]{1,200})/i.exec(message)?.[1]?.trim();
  const before = message.slice(0, start).replace(/\. $/, '. The reply was ');
  return `${before}a web page${title ? ` that says "${title}"` : ''}, probably from a proxy.`;
}

export function ownerName({
  caller,
  user,
  trigger,
}: Pick<Run, 'caller' | 'user'> & Partial<Pick<Run, 'trigger'>>): string {
  if (trigger) return `a ${trigger}`;
  return user === null ? caller : `${user} (${caller})`;
}

export function bytes(size: number): string {
  if (size < 1024) return count(size, 'byte');
  return size < 2 ** 20 ? `${Math.round(size / 1024)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

/** Returns a time as a `datetime-local` input holds it, or nothing if it is not a time. */
export function toLocalInput(timestamp: string): string {
  const time = new Date(timestamp);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? '' : shifted.toISOString().slice(0, 16);
}
