import type { Db } from './tables.js';

/** Who works on a run next: this process, at once, or whoever takes it from the queue. */
export type Handoff = 'claim' | 'queue';

/** This process's hold on a run that needs work. A run may be handed out twice; its journal decides who goes on. */
export interface Job {
  runId: string;
  /** True when the run has not stayed with this process, so that whoever waited for it must be taken to be gone. */
  recovered: boolean;
  /** With `again`, the run goes back in the queue. Never rejects. */
  release(again: boolean): Promise<void>;
}

export interface RunQueue {
  /** Part of the transaction that makes the run need work. For a claim, gives the way to get the job once that commits. */
  add(tx: Db, runId: string, handoff: Handoff): Promise<(() => Job) | undefined>;
  /** Puts a claimed job in line for this process alone. */
  defer(job: Job): void;
  /** From now on `take` also gives runs that other processes left. `onWork` says that it may have some. */
  start(onWork: () => void): Promise<void>;
  /** Never rejects: with the database away there is nothing to take. */
  take(count: number): Promise<Job[]>;
}

/** To and from the other replicas. A message is one line of under 7,000 bytes, and may be lost. */
export interface Channel {
  send(message: string): void;
  onMessage(listener: (message: string) => void): void;
}

/** What differs between the databases. */
export interface Backend {
  /** For reads. */
  db: Db;
  /** Atomic, and on disk when it resolves. `work` may run twice, and must await nothing but `tx`. */
  write<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  queue: RunQueue;
  /** Only where there can be replicas. */
  channel?: Channel;
  /** Why the database cannot be used now, or undefined. */
  trouble(): Promise<string | undefined>;
  close(): Promise<void>;
}
