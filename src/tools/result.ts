import { isDeepStrictEqual } from 'node:util';
import { stringifyJson, tryParseExactJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import { LIMITS } from '../schemas/limits.js';
import { REDACTED } from '../telemetry/secrets.js';
import type { ToolResult } from './tool.js';
import { type ContentPart, textOf } from '../models/messages.js';
import { cutText } from '../lib/text.js';

export type Redact = (text: string) => string;

/** The limit on one result's images and audio together, as base64. Providers reject requests much larger than this. */
const MEDIA_CHARS = 5 * 1024 * 1024;
const MEDIA_PARTS = 20;
const MAX_BLOCKS = 10_000;
/** Longer text is not parsed to see whether it repeats the structured data. Both would be cut in any case. */
const MAX_COMPARED_CHARS = 1_000_000;
const FOR_USER_ONLY = '[Left out: content that the tool meant only for the user]';
const MEDIA_TYPE = /^(image|audio)\/[\w.+-]{1,100}(?=$|;)/;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)(?:$|;)/;
const LONE_SURROGATE = /\p{Cs}/gu;

/**
 * Converts an MCP tool result, however malformed, into parts that are redacted, within their limits and never empty.
 */
export function toResult({ content, structuredContent, toolResult, isError }: JsonObject, redact: Redact): ToolResult {
  const blocks: unknown[] = Array.isArray(content) ? content : [content];
  const parts = blocks.slice(0, MAX_BLOCKS).filter(isForModel).flatMap(partsOf);
  if (blocks.length > MAX_BLOCKS) parts.push(text(`[Left out: ${blocks.length - MAX_BLOCKS} more items]`));
  // `toolResult` is where servers put their data before revision 2024-11-05.
  const data = structuredContent ?? toolResult;
  if (data !== undefined && data !== null && !isAlreadyShown(data, parts, blocks))
    parts.push(text(withoutMedia(data, parts)));
  if (parts.length === 0 && !blocks.every(isForModel)) parts.push(text(FOR_USER_ONLY));
  const result = redactAndLimit(parts, isError === true, redact);
  const forUser = blocks.slice(0, MAX_BLOCKS).filter((block) => !isForModel(block) && !isAppPage(block));
  if (forUser.length === 0) return result;
  const for_user = textOf(redactAndLimit(forUser.flatMap(partsOf), false, redact).parts);
  const last = result.parts.findLast((part) => part.type === 'text');
  if (last) last.for_user = for_user;
  else result.parts.push({ type: 'text', text: FOR_USER_ONLY, for_user });
  return result;
}

/** Returns a result as the run shows it: what the model got, and then what was only for the user. */
export function shownText(parts: Parameters<typeof textOf>[0]): string {
  const forUser = parts.flatMap((part) => (part.type === 'text' ? (part.for_user ?? []) : []));
  const forModel = parts.filter((part) => part.type !== 'text' || !part.for_user || part.text !== FOR_USER_ONLY);
  return textOf([...forModel, ...forUser.map(text)]);
}

export function textResult(message: string, isError: boolean, redact: Redact): ToolResult {
  return redactAndLimit([text(message)], isError, redact);
}

/** False for content or a resource whose `audience` leaves out the model, and for the page of an MCP App. */
export function isForModel(item: unknown): boolean {
  if (!isJsonObject(item)) return true;
  const audience = isJsonObject(item.annotations) ? item.annotations.audience : undefined;
  if (Array.isArray(audience) && audience.length > 0 && !audience.includes('assistant')) return false;
  return !isAppPage(item) && isForModel(item.resource);
}

function isAppPage(item: unknown): boolean {
  if (!isJsonObject(item)) return false;
  const uri = item.uri ?? item.uriTemplate;
  return (typeof uri === 'string' && uri.startsWith('ui://')) || isAppPage(item.resource);
}

function partsOf(block: unknown): ContentPart[] {
  if (block === undefined || block === null) return [];
  if (!isJsonObject(block)) return [text(asText(block))];
  switch (block.type) {
    case 'text':
      return [text(asText(block.text ?? ''))];
    case 'image':
    case 'audio':
      return [binary(block.data, block.mimeType)];
    case 'resource_link':
      return [
        text(
          `[Link to a resource: ${details(block.uri, block.title ?? block.name, block.mimeType, block.description)}]`,
        ),
      ];
    case 'resource':
      return isJsonObject(block.resource) ? embedded(block.resource) : [];
    default:
      return [text(stringifyJson(block))];
  }
}

function embedded({ uri, mimeType, text: body, blob }: JsonObject): ContentPart[] {
  const heading = `[Resource: ${details(uri, mimeType)}]`;
  const part = typeof body === 'string' ? text(body) : binary(blob, mimeType);
  return part.type === 'text' ? [text(`${heading}\n${part.text}`)] : [text(heading), part];
}

function binary(data: unknown, mimeType: unknown): ContentPart {
  const type = typeof mimeType === 'string' ? mimeType.toLowerCase() : 'unknown type';
  if (typeof data !== 'string' || data === '') return text(`[Empty content: ${type}]`);
  // Some servers send a data URL, or wrap their lines. Providers take only bare base64.
  const bytes = Buffer.from(data.replace(/^data:[^,]*,/, ''), 'base64');
  if (TEXT_TYPE.test(type)) return text(bytes.toString());
  const [mime_type, kind] = MEDIA_TYPE.exec(type) ?? [];
  if (!mime_type || bytes.length === 0) return text(`[Binary content, not shown: ${type}, ${bytes.length} bytes]`);
  return { type: kind === 'image' ? 'image' : 'audio', data: bytes.toString('base64'), mime_type };
}

/**
 * Whether the parts already show the structured data. The specification tells servers to repeat it as text, and some
 * SDKs (such as Python's) wrap a bare value in an object with one key.
 */
function isAlreadyShown(data: unknown, parts: readonly ContentPart[], blocks: readonly unknown[]): boolean {
  const texts = parts.flatMap((part) => (part.type === 'text' ? [part.text] : []));
  const isShort = texts.reduce((sum, each) => sum + each.length, 0) <= MAX_COMPARED_CHARS;
  const values = isShort ? texts.map((each) => tryParseExactJson(each) ?? each) : texts;
  const candidates = [...texts, ...values, texts, values, blocks];
  const inner = isJsonObject(data) ? Object.values(data) : [];
  // A lone number or boolean needs its key to make sense, unless that key is only a wrapper.
  const wraps =
    inner.length === 1 && (Object.hasOwn(data as JsonObject, 'result') || Object.hasOwn(data as JsonObject, 'content'));
  return (
    parts.length > 0 &&
    candidates.some((each) => isDeepStrictEqual(each, data) || (wraps && isDeepStrictEqual(each, inner[0])))
  );
}

/** Serializes the data without base64 that is already attached as media, which would be billed again as text. */
function withoutMedia(data: unknown, parts: readonly ContentPart[]): string {
  const attached = new Set<unknown>(parts.flatMap((part) => (part.type === 'text' ? [] : [part.data])));
  if (attached.size === 0) return stringifyJson(data);
  return stringifyJson(data, (_key, value: unknown) => (attached.has(value) ? '[attached]' : value));
}

function redactAndLimit(raw: readonly ContentPart[], isError: boolean, redact: Redact): ToolResult {
  const parts: ContentPart[] = [];
  const texts: string[] = [];
  const media: ContentPart[] = [];
  let mediaChars = 0;
  let hidesSecret = false;
  for (const part of raw) {
    if (part.type !== 'text' && media.length < MEDIA_PARTS && mediaChars + part.data.length <= MEDIA_CHARS) {
      mediaChars += part.data.length;
      media.push(part);
      parts.push(part);
      continue;
    }
    const content =
      part.type === 'text' ? part.text : `[Left out, because the result holds too much media: ${part.mime_type}]`;
    if (content.trim() === '') continue;
    // Redact before cutting, so that the cut cannot leave half a secret.
    const redacted = redact(content);
    const clean = redacted.replace(LONE_SURROGATE, '\uFFFD');
    hidesSecret ||= redacted !== content;
    texts.push(clean);
    parts.push(checkedText(clean, redacted !== content));
  }
  if (parts.length === 0)
    return { parts: [text(isError ? 'The tool failed and gave no reason.' : 'The tool returned nothing.')], isError };
  const whole = texts.join('\n');
  if (whole.length <= LIMITS.toolResultChars) return { parts, isError };
  return { parts: [checkedText(cutText(whole, LIMITS.toolResultChars), hidesSecret), ...media], isError };
}

function text(value: string): ContentPart {
  return { type: 'text', text: value };
}

function checkedText(value: string, hidesSecret: boolean): ContentPart {
  return !hidesSecret && value.includes(REDACTED) ? { type: 'text', text: value, unredacted: true } : text(value);
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

function details(...values: unknown[]): string {
  return values.filter((value) => typeof value === 'string' && value !== '').join(' | ');
}
