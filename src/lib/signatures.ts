// Signs and verifies webhooks. The standardwebhooks package hashes in JavaScript, which blocks the event loop ten times
// as long for a large body.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

const PREFIX = 'whsec_';
const BASE64 = /^[A-Za-z\d+/]{2,}={0,2}$/;

/**
 * How the content that Standard Webhooks signs begins: an id and a timestamp. It must match this and GitHub's must not,
 * or one scheme's delivery could be sent again as a new delivery of the other.
 */
const STANDARD_CONTENT = /^(?![{["]|payload=)[ -~]{1,255}\.\d{10}\./;

/** A delivery whose signature is valid. */
export interface Signed {
  /** The same for every repeat of the delivery. */
  id: string;
  /** In milliseconds. GitHub signs no time. */
  sentAt?: number;
}

/** Returns the part of a secret after `whsec_`, or the whole of one without that prefix. */
export function withoutPrefix(secret: string): string {
  return secret.startsWith(PREFIX) ? secret.slice(PREFIX.length) : secret;
}

export function isUsableSecret(secret: string): boolean {
  return !secret.startsWith(PREFIX) || BASE64.test(withoutPrefix(secret));
}

export function standardKey(secret: string): Buffer {
  return secret.startsWith(PREFIX) ? Buffer.from(withoutPrefix(secret), 'base64') : Buffer.from(secret);
}

export function standardSignature(key: Buffer, id: string, timestamp: string, body: Buffer): string {
  return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`;
}

/** Returns undefined unless the headers hold a Standard Webhooks or GitHub signature of this body with this secret. */
export function verifySignature(secret: string, headers: IncomingHttpHeaders, body: Buffer): Signed | undefined {
  return verifyStandard(secret, headers, body) ?? verifyGitHub(secret, headers, body);
}

function verifyStandard(secret: string, headers: IncomingHttpHeaders, body: Buffer): Signed | undefined {
  const { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': list } = headers;
  if (typeof id !== 'string' || typeof timestamp !== 'string' || typeof list !== 'string') return undefined;
  if (!/^\d+$/.test(timestamp) || !STANDARD_CONTENT.test(`${id}.${timestamp}.`)) return undefined;
  // The standard's libraries read a secret as base64 even without the prefix.
  const keys = [standardKey(secret), ...(BASE64.test(secret) ? [Buffer.from(secret, 'base64')] : [])];
  // A sender that is changing its secret lists a signature for each.
  const given = list.split(/,? /);
  const isValid = keys.some((key) => includes(given, standardSignature(key, id, timestamp, body)));
  return isValid ? { id: `standard ${id}`, sentAt: Number(timestamp) * 1000 } : undefined;
}

function verifyGitHub(secret: string, headers: IncomingHttpHeaders, body: Buffer): Signed | undefined {
  const given = headers['x-hub-signature-256'];
  if (typeof given !== 'string' || STANDARD_CONTENT.test(body.toString('latin1', 0, 300))) return undefined;
  const expected = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  if (!includes([given.toLowerCase()], expected)) return undefined;
  // `x-github-delivery` is not signed, so only the body tells one delivery from another.
  return { id: `github ${createHash('sha256').update(body).digest('hex')}` };
}

function includes(given: readonly string[], expected: string): boolean {
  const wanted = Buffer.from(expected);
  return given
    .map((each) => Buffer.from(each))
    .some((each) => each.length === wanted.length && timingSafeEqual(each, wanted));
}
