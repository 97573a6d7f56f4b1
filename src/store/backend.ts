import type { Db } from './tables.js';

/** Who works on a run next: this process, at once, or whoever takes it from the queue. */
export type Handoff = 'claim' | 'queue';

/** This process's hold on a run that needs work. A run may be handed out twice; its journal decides who goes on. */
export interface Job {
  runId: string;
  /** True when a process that accepted or held the run has stopped since. */
  recovered: boolean;
  /** With `again`, the run goes back in the queue. Never rejects. */
  release(again: boolean): Promise<void>;
}

export interface RunQueue {
  /** Part of the transaction that makes the run need work. Gives the job when it is claimed. */
  add(tx: Db, runId: string, handoff: Handoff): Promise<Job | undefined>;
  /** From now on `take` also gives runs that other processes left. `onWork` says that it may have some. */
  start(onWork: () => void): Promise<void>;
  take(count: number): Promise<Job[]>;
}

/** What differs between the databases. */
export interface Backend {
  /** For reads. */
  db: Db;
  /** Atomic, and on disk when it resolves. `work` may run twice, and must await nothing but `tx`. */
  write<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  queue: RunQueue;
  /** Why the database cannot be used now, or undefined. */
  trouble(): Promise<string | undefined>;
  close(): Promise<void>;
}
