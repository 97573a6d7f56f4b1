import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProtocolError } from '@modelcontextprotocol/client';
import { LRUCache } from 'lru-cache';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { messageOf } from '../../errors.js';
import { stringifyJson } from '../../lib/json.js';
import { atMost, timerMs } from '../../lib/timers.js';
import { matchesGlob } from '../../lib/glob.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Redact } from '../result.js';
import type { Tool } from '../tool.js';
import { classify, isTimeout, MAX_MESSAGE_BYTES } from './errors.js';
import { findHeaderParams, type HeaderParam, headersFor, HttpTransport } from './http-transport.js';
import { type AddedTool, resourceAndPromptTools } from './resource-and-prompt-tools.js';
import type { Session, SessionOptions } from './session.js';

const CACHED_LISTS = 8;
const MAX_PAGES = 10_000;
const MAX_TOOLS = 50_000;
const MAX_WARNINGS = 20;
/** After this many refreshes in quick succession, each waits. */
const REFRESH_BURST = 10;
/** How long a run waits for a refresh, and the pause between refreshes if a server keeps announcing changes. */
const SETTLE_MS = 1000;

/** What a server has listed, over all pages. */
interface Listing {
  entries: unknown[];
  /** The JSON of each page's tools. */
  json: string[];
}

/** The tools of one session: the server's own, followed by the resource and prompt tools. */
export class ToolList {
  constructor(
    readonly digest: string,
    readonly tools: readonly Tool[],
    readonly addedTools = new Map<string, AddedTool>(),
    private readonly headerParams = new Map<string, HeaderParam[]>(),
  ) {}

  /** Returns the reason why this call must not be sent, if there is one. */
  refusal(tool: Tool, args: JsonObject): string | undefined {
    return this.addedTools.get(tool.name)?.refusal?.(args);
  }

  headers(tool: Tool, args: JsonObject): Record<string, string> | undefined {
    const params = this.headerParams.get(tool.name);
    return params && headersFor(params, args);
  }
}

/**
 * Builds a server's tool lists. Equal lists share the same objects, so caches keyed by identity work across sessions.
 * No tool leaks between sessions, because a session only gets a list identical to the one that the server sent it.
 */
export class ToolListCache {
  readonly #byDigest = new LRUCache<string, ToolList>({ max: CACHED_LISTS });

  constructor(
    private readonly definition: ServerDefinition,
    private readonly log: Logger,
    private readonly redact: Redact,
  ) {}

  from({ entries, json }: Listing, mirrorsHeaders: boolean, previous: ToolList): ToolList {
    const digest = createHash('sha256').update(`${mirrorsHeaders}${json.join()}`).digest('base64');
    if (digest === previous.digest) return previous;
    const list = this.#byDigest.get(digest) ?? this.#build(digest, entries, mirrorsHeaders);
    this.#byDigest.set(digest, list);
    return list;
  }

  #build(digest: string, listed: readonly unknown[], mirrorsHeaders: boolean): ToolList {
    const tools = new Map<string, Tool>();
    const headerParams = new Map<string, HeaderParam[]>();
    let warnings = 0;
    for (const entry of listed) {
      try {
        if (isForAppsOnly(entry)) continue;
        const tool = this.#toTool(entry);
        if (tools.has(tool.name) || !this.#isWanted(tool.name)) continue;
        const params = mirrorsHeaders ? findHeaderParams(tool.inputSchema) : [];
        if (params.length > 0) headerParams.set(tool.name, params);
        tools.set(tool.name, tool);
      } catch (error) {
        if (++warnings > MAX_WARNINGS) continue;
        this.log.warn(
          { tool: isJsonObject(entry) ? entry.name : undefined, problem: messageOf(error) },
          'Left out an unusable tool',
        );
      }
    }
    const addedTools = new Map<string, AddedTool>();
    for (const added of resourceAndPromptTools(this.definition)) {
      const { name, description, inputSchema } = added;
      if (tools.has(name)) {
        this.log.warn(
          { tool: name },
          'The server has its own tool with this name, so the resource or prompt tool is not added',
        );
        continue;
      }
      addedTools.set(name, added);
      tools.set(name, {
        server: this.definition.name,
        name,
        description,
        inputSchema,
        repeatable: this.#repeatable({ readOnlyHint: true }),
        readOnly: true,
      });
    }
    return new ToolList(digest, [...tools.values()], addedTools, headerParams);
  }

  #toTool(entry: unknown): Tool {
    if (!isJsonObject(entry) || typeof entry.name !== 'string' || entry.name === '') throw new Error('It has no name.');
    if (isJsonObject(entry.execution) && entry.execution.taskSupport === 'required')
      throw new Error('It can be called only as a task, which this service does not support.');
    const description = entry.description ?? entry.title;
    const inputSchema = entry.inputSchema ?? { type: 'object' };
    if (!isJsonObject(inputSchema)) throw new Error('Its inputSchema is not an object.');
    return {
      server: this.definition.name,
      name: entry.name,
      description: typeof description === 'string' ? this.redact(description) : '',
      inputSchema,
      repeatable: this.#repeatable(isJsonObject(entry.annotations) ? entry.annotations : {}),
      readOnly: isJsonObject(entry.annotations) && entry.annotations.readOnlyHint === true,
    };
  }

  #isWanted(name: string): boolean {
    const { include = ['*'], exclude = [] } = this.definition.toolFilter ?? {};
    return include.some((glob) => matchesGlob(glob, name)) && !exclude.some((glob) => matchesGlob(glob, name));
  }

  #repeatable({ readOnlyHint, idempotentHint }: JsonObject): boolean {
    const { retry } = this.definition;
    if (retry === 'always' || retry === 'never') return retry === 'always';
    return readOnlyHint === true || (retry === 'idempotent' && idempotentHint === true);
  }
}

/** Whether only the server's own user interface may call the tool, by the mark of MCP Apps or of OpenAI's Apps SDK. */
function isForAppsOnly(entry: unknown): boolean {
  if (!isJsonObject(entry) || !isJsonObject(entry._meta)) return false;
  const { ui, 'openai/visibility': openai } = entry._meta;
  const visibility = isJsonObject(ui) ? ui.visibility : undefined;
  return Array.isArray(visibility) ? !visibility.includes('model') : openai === 'private';
}

/** Refreshes one session's tool list on a notification and at intervals. If that fails, the last good list stays. */
export class ToolListSync {
  list = new ToolList('', []);
  /** Resolves when the refresh in progress has finished or taken too long. */
  refreshing?: Promise<void>;
  /** True when the stream that carries notifications has broken and is not yet reopened. */
  notificationsLost = false;
  #stale = false;
  #busy = true;
  #burst = 0;
  #refreshedAt = 0;
  #stopped = false;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly session: Session,
    private readonly options: SessionOptions,
  ) {
    session.client.setNotificationHandler('notifications/tools/list_changed', () => this.#refresh());
  }

  async start(): Promise<void> {
    if (this.session.modern) await atMost(SETTLE_MS, this.#subscribe());
    await this.#load();
    this.#busy = false;
    if (this.#stale) this.#refresh();
    const { discoverySeconds } = this.options;
    if (discoverySeconds > 0 && !this.#stopped) {
      this.#timer = setInterval(() => this.#refresh(), timerMs(discoverySeconds)).unref();
    }
  }

  /** Called once the server is known to be healthy. Resubscribes if necessary, and makes up for a missed refresh. */
  catchUp(): void {
    if (this.#stopped) return;
    if (this.notificationsLost) void this.#subscribe().then(() => this.#refresh());
    else if (this.#stale) this.#refresh();
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#timer);
  }

  /** A 2026 server notifies only subscribers. A 2025 server uses the GET stream, which the SDK opens on connecting. */
  async #subscribe(): Promise<void> {
    const { client, transport, modern } = this.session;
    this.notificationsLost = false;
    if (!client.getServerCapabilities()?.tools?.listChanged) return;
    try {
      if (modern) {
        const { closed } = await client.listen({ toolsListChanged: true });
        void closed.then(() => {
          this.notificationsLost = true;
          setTimeout(() => this.catchUp(), SETTLE_MS).unref();
        });
      } else if (transport instanceof HttpTransport) await transport.resumeStream('');
    } catch (error) {
      this.notificationsLost = classify(error).request === 'unknown';
    }
  }

  #refresh(): void {
    this.#stale = true;
    if (this.#busy || this.#stopped) return;
    this.#busy = true;
    const loading = this.#load();
    this.refreshing = atMost(SETTLE_MS, loading).then(() => (this.refreshing = undefined));
    loading.then(
      async () => {
        this.#burst = Date.now() - this.#refreshedAt < 2 * SETTLE_MS ? this.#burst + 1 : 0;
        this.#refreshedAt = Date.now();
        if (this.#stale || this.#burst >= REFRESH_BURST) await sleep(SETTLE_MS, undefined, { ref: false });
        this.#busy = false;
        if (this.#stale) this.#refresh();
      },
      (error: unknown) => {
        this.#busy = false;
        this.#stale = true;
        if (this.#stopped) return;
        const problem = this.session.describe(classify(error).text);
        this.options.log.warn({ problem }, "Could not refresh a server's tools, so its last list stays in use");
      },
    );
  }

  async #load(): Promise<void> {
    this.#stale = false;
    const listed = await this.#readPages().catch((error: unknown) => {
      // Some servers have tools without declaring the capability. Those that really have none reject the request.
      if (error instanceof ProtocolError && !this.session.client.getServerCapabilities()?.tools)
        return { entries: [], json: [] };
      throw error;
    });
    this.list = this.options.toolLists.from(
      listed,
      this.session.modern && this.session.transportName === 'http',
      this.list,
    );
  }

  async #readPages(): Promise<Listing> {
    const options = { timeout: timerMs(this.options.definition.timeout) };
    const pages: unknown[][] = [];
    const json: string[] = [];
    const seenCursors = new Set<string>();
    let cursor: string | undefined;
    let count = 0;
    let chars = 0;
    while (pages.length < MAX_PAGES) {
      const { tools, nextCursor } = await this.session
        .request('tools/list', cursor === undefined ? {} : { cursor }, options)
        .catch((error: unknown): JsonObject => {
          // An empty cursor is valid, but some servers send one to mean the end, and then refuse it.
          if (cursor === '' && !isTimeout(error) && classify(error).session === 'usable') return { tools: [] };
          throw error;
        });
      if (!Array.isArray(tools) && this.session.client.getServerCapabilities()?.tools)
        throw new Error('its tool list is not a list.');
      const page = [tools ?? []].flat();
      const text = stringifyJson(page);
      // Others answer an empty cursor with the first page.
      if (cursor === '' && text === json[0]) return { entries: pages.flat(), json };
      pages.push(page);
      json.push(text);
      count += page.length;
      chars += text.length + (cursor?.length ?? 0);
      if (count > MAX_TOOLS || chars > MAX_MESSAGE_BYTES)
        throw new Error(
          `its tool list has more than ${MAX_TOOLS} tools, or is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB.`,
        );
      if (typeof nextCursor !== 'string' || seenCursors.has(nextCursor)) return { entries: pages.flat(), json };
      seenCursors.add((cursor = nextCursor));
    }
    throw new Error(`its tool list did not end after ${MAX_PAGES} pages.`);
  }
}
