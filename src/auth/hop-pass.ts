// The credential of the orchestrator's call back into this service. It is signed with ADMIN_TOKEN, which all replicas
// share, so the call may land on any of them. It names the caller's token and holds no rights of its own.
import { createHmac, timingSafeEqual } from 'node:crypto';

const PASS = /^(hop\.([0-9a-f]*)\.(\d{1,15}))\.([\w-]{43})$/;

/** One orchestration uses one pass, and its last call may wait behind many slow ones. */
const LIFETIME_MS = 3_600_000;

/** With no `tokenId`, the pass stands for the admin. */
export function signHopPass(key: string, tokenId = ''): string {
  const claim = `hop.${tokenId}.${Date.now() + LIFETIME_MS}`;
  return `${claim}.${sign(key, claim)}`;
}

/** Undefined for anything but a current pass that was signed with `key`. */
export function readHopPass(key: string, text: string): { tokenId: string | undefined } | undefined {
  const [, claim, tokenId, expiresAt, signature] = PASS.exec(text) ?? [];
  if (!claim || !signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(sign(key, claim)))) return undefined;
  return Number(expiresAt) > Date.now() ? { tokenId: tokenId || undefined } : undefined;
}

function sign(key: string, claim: string): string {
  return createHmac('sha256', key).update(claim).digest('base64url');
}
