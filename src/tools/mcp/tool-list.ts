import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProtocolError } from '@modelcontextprotocol/client';
import { messageOf } from '../../errors.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import type { Tool } from '../tool.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Redact } from '../result.js';
import { findHeaderParams, type HeaderParam, headersFor, HttpTransport } from './http-transport.js';
import { type StandIn, standInsFor } from './resource-and-prompt-tools.js';
import type { ConnectionContext, Link } from './session.js';
import { diagnose } from './errors.js';
import { atMost, timerMs } from '../../lib/timers.js';

const REMEMBERED_LISTS = 8;

/** What one connection offers: the server's own tools, then those that stand in for its resources and prompts. */
export class ToolList {
  constructor(
    readonly digest: string,
    readonly tools: readonly Tool[],
    private readonly standIns = new Map<string, StandIn>(),
    private readonly headerParams = new Map<string, HeaderParam[]>(),
  ) {}

  standIn(tool: Tool): StandIn | undefined {
    return this.standIns.get(tool.name);
  }

  /** Why this call must not be sent, if it must not. */
  refusal(tool: Tool, args: JsonObject): string | undefined {
    return this.standIn(tool)?.refusal?.(args);
  }

  headers(tool: Tool, args: JsonObject): Record<string, string> | undefined {
    const params = this.headerParams.get(tool.name);
    return params && headersFor(params, args);
  }
}

/**
 * Builds a server's lists. Equal content gives the same objects, so what is cached by identity is shared between
 * connections. Nothing leaks by that: a connection only ever gets a list whose every word the server sent to it.
 */
export class ToolLists {
  readonly empty = new ToolList('', []);
  /** By digest, least recently used first. */
  readonly #recent = new Map<string, ToolList>();

  constructor(
    private readonly definition: ServerDefinition,
    private readonly log: Logger,
    private readonly redact: Redact,
  ) {}

  from(listed: readonly unknown[], mirrorsHeaders: boolean, previous: ToolList): ToolList {
    const digest = createHash('sha256')
      .update(JSON.stringify([mirrorsHeaders, listed]))
      .digest('base64');
    if (digest === previous.digest) return previous;
    const list = this.#recent.get(digest) ?? this.#build(digest, listed, mirrorsHeaders);
    this.#recent.delete(digest);
    this.#recent.set(digest, list);
    const [oldest] = this.#recent.keys();
    if (oldest && this.#recent.size > REMEMBERED_LISTS) this.#recent.delete(oldest);
    return list;
  }

  #build(digest: string, listed: readonly unknown[], mirrorsHeaders: boolean): ToolList {
    const tools = new Map<string, Tool>();
    const headerParams = new Map<string, HeaderParam[]>();
    for (const entry of listed) {
      try {
        const tool = this.#toTool(entry);
        if (tools.has(tool.name)) continue;
        const params = mirrorsHeaders ? findHeaderParams(tool.inputSchema) : [];
        if (params.length > 0) headerParams.set(tool.name, params);
        tools.set(tool.name, tool);
      } catch (error) {
        this.log.warn(
          { tool: isJsonObject(entry) ? entry.name : undefined, problem: messageOf(error) },
          'Left out an unusable tool',
        );
      }
    }
    const standIns = new Map<string, StandIn>();
    for (const standIn of standInsFor(this.definition)) {
      const { name, description, inputSchema } = standIn;
      if (tools.has(name)) {
        this.log.warn({ tool: name }, 'The server has its own tool of this name, which is offered instead of ours');
        continue;
      }
      standIns.set(name, standIn);
      tools.set(name, {
        server: this.definition.name,
        name,
        description,
        inputSchema,
        repeatable: this.#repeatable({ readOnlyHint: true }),
      });
    }
    return new ToolList(digest, [...tools.values()], standIns, headerParams);
  }

  #toTool(entry: unknown): Tool {
    if (!isJsonObject(entry) || typeof entry.name !== 'string' || entry.name === '') throw new Error('It has no name.');
    const description = entry.description ?? entry.title;
    const inputSchema = entry.inputSchema ?? { type: 'object' };
    if (!isJsonObject(inputSchema)) throw new Error('Its inputSchema is not an object.');
    return {
      server: this.definition.name,
      name: entry.name,
      description: typeof description === 'string' ? this.redact(description) : '',
      inputSchema,
      repeatable: this.#repeatable(isJsonObject(entry.annotations) ? entry.annotations : {}),
    };
  }

  #repeatable({ readOnlyHint, idempotentHint }: JsonObject): boolean {
    const { retry } = this.definition;
    if (retry === 'always' || retry === 'never') return retry === 'always';
    return readOnlyHint === true || (retry === 'idempotent' && idempotentHint === true);
  }
}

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
