import { setTimeout as sleep } from 'node:timers/promises';
import { ProtocolError } from '@modelcontextprotocol/client';
import type { ConnectionContext } from './connection.js';
import { diagnose } from './diagnosis.js';
import { HttpTransport } from './http-transport.js';
import type { Link } from './link.js';
import type { ToolList } from './tool-list.js';
import { atMost, timerMs } from './waiting.js';

const MAX_PAGES = 10_000;
/** How long a run waits for an announced list, and the pause between the lists of a server that keeps announcing. */
const SETTLE_MS = 1000;

/** Keeps one connection's tool list fresh: on the server's notice, and at intervals. A failure leaves the last good list. */
export class ListKeeper {
  list: ToolList;
  /** Resolves when an announced change has been read, or has taken too long. */
  relisting?: Promise<void>;
  #stale = false;
  #busy = true;
  #deaf = false;
  #stopped = false;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly link: Link,
    private readonly context: ConnectionContext,
  ) {
    this.list = context.lists.empty;
    link.client.setNotificationHandler('notifications/tools/list_changed', () => this.#refresh());
    link.onDeaf = () => (this.#deaf = true);
  }

  async start(): Promise<void> {
    if (this.link.modern) await atMost(SETTLE_MS, this.#subscribe());
    await this.#load();
    this.#busy = false;
    if (this.#stale) this.#refresh();
    const { discoverySeconds } = this.context;
    if (discoverySeconds > 0 && !this.link.lost) {
      this.#timer = setInterval(() => this.#refresh(), timerMs(discoverySeconds)).unref();
    }
  }

  /** For a server that is known to be well: listens again if its notices were cut off, and makes up for a missed list. */
  catchUp(): void {
    if (this.#stopped) return;
    if (this.#deaf) void this.#subscribe().then(() => this.#refresh());
    else if (this.#stale) this.#refresh();
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#timer);
  }

  /** A 2026 server announces changes only to a subscriber. A 2025 one uses the GET stream, which the SDK opens first. */
  async #subscribe(): Promise<void> {
    const { client, transport, modern } = this.link;
    this.#deaf = false;
    if (!client.getServerCapabilities()?.tools?.listChanged) return;
    try {
      if (modern) {
        const { closed } = await client.listen({ toolsListChanged: true });
        void closed.then(() => {
          this.#deaf = true;
          setTimeout(() => this.catchUp(), SETTLE_MS).unref();
        });
      } else if (transport instanceof HttpTransport) await transport.resumeStream('');
    } catch (error) {
      this.#deaf = diagnose(error).request === 'unknown';
    }
  }

  #refresh(): void {
    this.#stale = true;
    if (this.#busy || this.#stopped) return;
    this.#busy = true;
    const loading = this.#load();
    this.relisting = atMost(SETTLE_MS, loading).then(() => (this.relisting = undefined));
    loading.then(
      async () => {
        if (this.#stale) await sleep(SETTLE_MS, undefined, { ref: false });
        this.#busy = false;
        if (this.#stale) this.#refresh();
      },
      (error: unknown) => {
        this.#busy = false;
        this.#stale = true;
        if (this.#stopped) return;
        const problem = this.link.explain(diagnose(error).text);
        this.context.log.warn({ problem }, "Could not refresh a server's tools, so its last list stays in use");
      },
    );
  }

  async #load(): Promise<void> {
    this.#stale = false;
    const listed = await this.#readPages().catch((error: unknown) => {
      // Some servers have tools and do not say so. Those that truly have none refuse the request.
      if (error instanceof ProtocolError && !this.link.client.getServerCapabilities()?.tools) return [];
      throw error;
    });
    this.list = this.context.lists.from(listed, this.link.modern && this.link.kind === 'http', this.list);
  }

  async #readPages(): Promise<unknown[]> {
    const options = { timeout: timerMs(this.context.definition.timeout) };
    const pages: unknown[] = [];
    const followed = new Set<string>();
    let cursor: string | undefined;
    while (pages.length < MAX_PAGES) {
      const { tools, nextCursor } = await this.link.request('tools/list', cursor ? { cursor } : {}, options);
      if (!Array.isArray(tools) && this.link.client.getServerCapabilities()?.tools)
        throw new Error('its tool list is not a list.');
      pages.push(tools ?? []);
      if (typeof nextCursor !== 'string' || nextCursor === '' || followed.has(nextCursor)) return pages.flat();
      followed.add((cursor = nextCursor));
    }
    throw new Error(`its tool list did not end after ${MAX_PAGES} pages.`);
  }
}
