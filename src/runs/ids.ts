import { randomUUID } from 'node:crypto';
import { type Owner, ownerKeyOf } from '../auth/caller.js';

const RUN_ID = /^(run_[0-9a-f]{32})(?:_([1-9]\d{0,8}))?$/;

let lastTick = 0;

/** Ids sort by time of creation, even within a millisecond, so they order lists and serve as cursors. */
export function newRunId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 1000);
  const random = randomUUID();
  return `${prefix(lastTick)}${random.slice(0, 6)}${random.slice(-12)}`;
}

/** Returns a string that sorts before the id of every run accepted from `time` on. */
export function lowestIdAt(time: number): string {
  return prefix(Math.max(0, Math.floor(time)) * 1000);
}

/** A child run's id is its root's id followed by the child's index in their shared journal. */
export function runIdOf(rootId: string, index: number): string {
  return index === 0 ? rootId : `${rootId}_${index}`;
}

export function parseRunId(id: string): { rootId: string; index: number } | undefined {
  const [, rootId, index = '0'] = RUN_ID.exec(id) ?? [];
  return rootId === undefined ? undefined : { rootId, index: Number(index) };
}

/** Returns when a root run was accepted. */
export function acceptedAt(rootId: string): number {
  return Math.floor(Number.parseInt(rootId.slice(4, 18), 16) / 1000);
}

/** The thread of a run whose request named none. */
export function defaultThreadId(rootId: string): string {
  return rootId.replace('run', 'thread');
}

export function threadKeyOf(owner: Owner, threadId: string): string {
  return JSON.stringify([ownerKeyOf(owner), threadId]);
}

function prefix(tick: number): string {
  return `run_${tick.toString(16).padStart(14, '0')}`;
}
