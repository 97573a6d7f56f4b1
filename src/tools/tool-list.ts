import { createHash } from 'node:crypto';
import { messageOf } from '../errors.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import type { Tool } from './tool.js';
import type { Logger } from '../telemetry/logger.js';
import type { Redact } from './failure.js';
import { findHeaderParams, type HeaderParam, headersFor } from './param-headers.js';
import { type StandIn, standInsFor } from './stand-ins.js';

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
