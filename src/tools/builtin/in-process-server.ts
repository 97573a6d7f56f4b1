import { messageOf } from '../../errors.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { textResult } from '../result.js';
import {
  type LocalServer,
  type RunScope,
  type Tool,
  CANCELLED,
  type CallOptions,
  type CallOutcome,
  type Lease,
} from '../tool.js';

/** Provides leases on tools that run in this process, so that runs use them like those of any other server. */
export class InProcessServer {
  readonly tools: readonly Tool[];
  #callsInFlight = 0;

  constructor(
    private readonly server: LocalServer,
    private readonly secrets: Secrets,
  ) {
    this.tools = server.tools.map(({ name, description, inputSchema, repeatable, readOnly }) => ({
      server: server.name,
      name,
      description,
      inputSchema,
      repeatable,
      readOnly,
    }));
  }

  lease(scope: RunScope): Lease {
    return {
      tools: () => this.tools,
      // These tools keep their state in the database, so the id stays the same across restarts.
      connectionId: () => this.server.name,
      call: (tool, args, options) => this.#call(tool.name, args, scope, options),
      memories: async (maxChars) => {
        const text = await this.server.memories?.(scope, maxChars);
        return text && this.secrets.redactContent(text);
      },
      release() {},
    };
  }

  status(): Partial<ServerStatus> {
    return {
      name: this.server.name,
      state: 'connected',
      transport: 'in_process',
      calls_in_flight: this.#callsInFlight,
      tool_count: this.tools.length,
      tools: this.tools.map((tool) => tool.name),
    };
  }

  async #call(name: string, args: JsonObject, scope: RunScope, options: CallOptions): Promise<CallOutcome> {
    const { signal } = options;
    const tool = this.server.tools.find((candidate) => candidate.name === name);
    if (!tool) return { kind: 'not_sent', reason: `'${this.server.name}' has no tool '${name}'.` };
    if (!signal.aborted) await options.beforeSend?.();
    if (signal.aborted) return { kind: 'not_sent', reason: CANCELLED };
    const redact = (text: string): string => this.secrets.redactContent(text);
    this.#callsInFlight += 1;
    try {
      const reply = await tool.run(args, { ...scope, signal, answer: options.resume?.answers[0] });
      if (typeof reply !== 'string') return { kind: 'needs_input', requests: [reply] };
      return { kind: 'result', ...textResult(reply, false, redact) };
    } catch (error) {
      if (signal.aborted) return { kind: 'unanswered', reason: CANCELLED };
      return { kind: 'result', ...textResult(messageOf(error), true, redact) };
    } finally {
      this.#callsInFlight -= 1;
    }
  }
}
