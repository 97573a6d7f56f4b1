// Reads what a server asks of a person, and writes the answers. A 2026 server ends its request to ask, and so does a
// 2025 server that reports "URL elicitation required". For one that asks during a call, see open-calls.ts.
import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/client';
import { mapLeaves, stringifyJson } from '../../lib/json.js';
import { truncate } from '../../lib/text.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { type Redact, textResult } from '../result.js';
import type { CallOptions, CallOutcome, InputAnswer, InputRequest } from '../tool.js';

/** How often one call may ask, and how many requests it may make at a time. */
export const MAX_ASKS = 10;
export const SCHEMA_CHARS = 32_000;
const MESSAGE_CHARS = 10_000;
const URL_CHARS = 8000;
const STATE_CHARS = 256_000;
const KEY_CHARS = 255;

type Resume = CallOptions['resume'];

/** A request that is not passed on. The message completes a sentence about the server. */
export class RefusedRequest extends Error {}

/** Ends a call whose server has answered `input_required`. */
export class InputRequired extends Error {
  constructor(
    /** By the server's own keys. */
    readonly requests: JsonObject,
    readonly state: string | undefined,
  ) {
    super('it needs input.');
  }
}

/** Checks one request of a server, and returns it as a person may be shown it. Throws `RefusedRequest`. */
export function readRequest(request: unknown, redact: Redact): InputRequest {
  const { method, params }: JsonObject = isJsonObject(request) ? request : {};
  if (method !== 'elicitation/create') {
    const name = truncate(redact(typeof method === 'string' ? method : 'an unnamed method'), KEY_CHARS);
    throw new RefusedRequest(`it asked for ${name}, and this client supports only elicitation/create.`);
  }
  const { mode = 'form', message: text, url, requestedSchema }: JsonObject = isJsonObject(params) ? params : {};
  if (typeof text !== 'string') throw new RefusedRequest('its request has no message.');
  const message = truncate(redact(text), MESSAGE_CHARS);
  if (mode === 'url') return { kind: 'url', message, url: readUrl(url, redact) };
  if (mode !== 'form' && mode !== null) throw new RefusedRequest("its request's mode is neither form nor url.");
  return { kind: 'form', message, schema: readSchema(requestedSchema, redact) };
}

/** Returns the URL as a browser reads it, so that the host which a person sees is the one that opens. */
function readUrl(text: unknown, redact: Redact): string {
  const url = typeof text === 'string' && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new RefusedRequest('its URL is not an http or https address.');
  if (url.username || url.password) throw new RefusedRequest('its URL holds a user name or a password.');
  if (url.href.length > URL_CHARS) throw new RefusedRequest(`its URL is longer than ${URL_CHARS} characters.`);
  return redact(url.href);
}

function readSchema(schema: unknown, redact: Redact): JsonObject {
  if (!isJsonObject(schema) || schema.type !== 'object' || !isJsonObject(schema.properties ?? {})) {
    throw new RefusedRequest("its form's requestedSchema does not describe an object.");
  }
  if (stringifyJson(schema).length > SCHEMA_CHARS) {
    throw new RefusedRequest(`its form's schema is longer than ${SCHEMA_CHARS} characters.`);
  }
  const redacted = mapLeaves(schema, (leaf) => (typeof leaf === 'string' ? redact(leaf) : leaf));
  requireNoSecret("form's schema", stringifyJson(redacted), redact);
  return redacted;
}

/** For what must go back to the server unchanged, and so cannot be redacted before it is stored. */
function requireNoSecret(name: string, text: string, redact: Redact): void {
  if (redact(text) !== text) throw new RefusedRequest(`its ${name} holds one of this service's secrets.`);
}

/** Returns the outcome of a call that ended with this error, or undefined if the error asks for no input. */
export function inputOutcome(error: unknown, resume: Resume, redact: Redact): CallOutcome | undefined {
  const asked = error instanceof InputRequired ? Object.entries(error.requests) : requiredUrls(error);
  if (asked.length === 0) return undefined;
  const state = error instanceof InputRequired ? error.state : undefined;
  try {
    if (asked.length > MAX_ASKS) throw new RefusedRequest(`it made more than ${MAX_ASKS} requests at once.`);
    if (resume && resume.round >= MAX_ASKS) throw new RefusedRequest(`it has already asked ${MAX_ASKS} times.`);
    if (state && state.length > STATE_CHARS) {
      throw new RefusedRequest(`its requestState is longer than ${STATE_CHARS} characters.`);
    }
    requireNoSecret('requestState', state ?? '', redact);
    const requests = asked.map(([key, request]): InputRequest => {
      if (key && key.length > KEY_CHARS) throw new RefusedRequest(`a key is longer than ${KEY_CHARS} characters.`);
      requireNoSecret("request's key", key ?? '', redact);
      return { ...readRequest(request, redact), key };
    });
    // Many servers ask again until they get an acceptance.
    const refused = resume?.answers.find(
      ({ action, key, message }) =>
        action !== 'accept' && requests.some((request) => request.key === key && request.message === message),
    );
    return refused ? unmetOutcome(refused, redact) : { kind: 'needs_input', requests, state };
  } catch (refusal) {
    if (!(refusal instanceof RefusedRequest)) throw refusal;
    const text = `The tool stopped to ask for input, and that was refused: ${refusal.message}`;
    return { kind: 'result', ...textResult(text, true, redact) };
  }
}

/** These requests have no keys, because the server takes no answers: the call is simply sent again. */
function requiredUrls(error: unknown): [undefined, JsonObject][] {
  if (!(error instanceof ProtocolError) || error.code !== ProtocolErrorCode.UrlElicitationRequired) return [];
  const listed = isJsonObject(error.data) ? error.data.elicitations : undefined;
  return (Array.isArray(listed) ? listed.filter(isJsonObject) : []).map((params) => [
    undefined,
    { method: 'elicitation/create', params: { ...params, mode: 'url' } },
  ]);
}

/** Returns the outcome of a call that is not sent again, because the person did not open a URL that it requires. */
export function unopenedOutcome(resume: Resume, redact: Redact): CallOutcome | undefined {
  const refused = resume?.answers.find(({ key, action }) => key === undefined && action !== 'accept');
  return refused && unmetOutcome(refused, redact);
}

function unmetOutcome({ action, message }: InputAnswer & { message: string }, redact: Redact): CallOutcome {
  const why = action === 'decline' ? 'the user declined' : 'nobody answered in time';
  return { kind: 'result', ...textResult(`The tool cannot go on without input, and ${why}: ${message}`, true, redact) };
}

/** Returns what is added to a request's parameters to continue it. */
export function resumeParams(resume: Resume): JsonObject | undefined {
  const responses = resume?.answers.flatMap(({ key, action, content }) =>
    key === undefined ? [] : [[key, { action, content }] as const],
  );
  return responses?.length ? { inputResponses: Object.fromEntries(responses), requestState: resume?.state } : undefined;
}
