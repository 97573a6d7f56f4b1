import { randomUUID } from 'node:crypto';
import type { Tool } from './tool.js';
import type { Connection } from './connection.js';
import type { Connector } from './connector.js';
import { timerMs, unlessAborted } from './waiting.js';

interface SlotPolicy {
  idleSeconds: number;
  /** Whether anyone could come for this slot again, once nobody holds it. */
  worthKeeping(): boolean;
  onClosed(): void;
}

/** The place of one party's connection to a server. It outlives a lost connection, and opens the next one on demand. */
export class Slot {
  /** Changes the moment a connection is lost, and then names the one that will replace it. */
  connectionId = randomUUID();
  /** The latest connection. It may be retired, and its list is then the last good one. */
  #connection?: Connection;
  #connecting?: Promise<Connection>;
  #holds = 0;
  #idleTimer?: NodeJS.Timeout;
  readonly #lifetime = new AbortController();

  constructor(
    private readonly connector: Connector,
    private readonly policy: SlotPolicy,
  ) {}

  get tools(): readonly Tool[] {
    return this.#connection?.list.tools ?? [];
  }

  hold(): void {
    this.#holds += 1;
    this.#connection?.permit?.busy();
  }

  release(): void {
    this.#holds -= 1;
    this.#rest();
  }

  /** The live connection. All who arrive while there is none share one attempt, which none of them can abort. */
  connect(signal: AbortSignal): Connection | Promise<Connection> {
    if (this.#connection && !this.#connection.retired) return this.#connection;
    this.#connecting ??= this.#open();
    return unlessAborted(this.#connecting, signal);
  }

  closeIfUnheld(): void {
    if (this.#holds === 0) this.close();
  }

  close(): void {
    if (this.#lifetime.signal.aborted) return;
    this.#lifetime.abort();
    clearTimeout(this.#idleTimer);
    this.#connection?.close();
    this.policy.onClosed();
  }

  async #open(): Promise<Connection> {
    try {
      const connection = await this.connector.connect(this.#lifetime.signal, () => {
        this.connectionId = randomUUID();
        this.#rest();
      });
      if (this.#lifetime.signal.aborted) connection.close();
      return (this.#connection = connection);
    } finally {
      this.#connecting = undefined;
      this.#rest();
    }
  }

  /** Decides what becomes of the slot while nobody holds it. */
  #rest(): void {
    if (this.#holds > 0 || this.#lifetime.signal.aborted) return;
    if (!this.policy.worthKeeping()) return this.close();
    if (this.#connecting) return;
    if (!this.#connection || this.#connection.retired) return this.close();
    this.#idleTimer ??= setTimeout(this.#evict, timerMs(this.policy.idleSeconds)).unref();
    this.#idleTimer.refresh();
    this.#connection.permit?.idle(this.#evict);
  }

  readonly #evict = (): void => this.closeIfUnheld();
}
