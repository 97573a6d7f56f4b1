// OpenTelemetry tracing. Spans follow the GenAI conventions, and hold only names, ids and counts: never a message, an
// argument, a result or an error's text.
//
// Import this file only when an endpoint is set. Nothing is registered globally, so a program that embeds the service
// keeps its own OpenTelemetry set-up, and no AsyncLocalStorage slows its promises.
import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import { RandomIdGenerator, SamplingDecision } from '@opentelemetry/sdk-trace';
import { atMost } from '../lib/timers.js';
import type { ChatModel, ModelReply, ModelRequest, ModelTarget } from '../models/chat-model.js';
import { addUsage, noUsage, type Spend } from '../models/messages.js';
import type { Logger } from './logger.js';
import { failureOutcome } from './metrics.js';
import type { Secrets } from './secrets.js';
import { createProvider, type TracingSettings } from './trace-provider.js';

/** How long a collector that is down or slow may hold up a shutdown. */
const FLUSH_MS = 3000;
/** The limit for an id or a name that a provider chooses. */
const MAX_PROVIDER_CHARS = 256;

interface TracingOptions extends TracingSettings {
  version: string;
  secrets: Secrets;
  log: Logger;
}

export interface Tracing {
  /** Starts the span of one execution of a root run. `traceparent` comes from the caller, and is already validated. */
  run(facts: RunFacts, origin: { traceparent: string | undefined; resumed: boolean }): RunSpan;
  /** Exports the remaining spans. */
  close(): Promise<void>;
}

export function openTracing(options: TracingOptions): Tracing {
  const { version, secrets } = options;
  const random = new RandomIdGenerator();
  let chosen: { traceId: string; spanId: string } | undefined;
  // This is the only way to choose a span's ids in the SDK.
  const { provider, sampler } = createProvider(options, {
    generateTraceId: () => chosen?.traceId ?? random.generateTraceId(),
    generateSpanId: () => chosen?.spanId ?? random.generateSpanId(),
  });
  const source = { tracer: provider.getTracer('agent-runner', version), secrets };

  return {
    run(facts, { traceparent, resumed }) {
      if (traceparent) return new RunSpan(source, contextOf(traceparent), facts);
      // A run's id has 32 hex digits, of which the last 18 are random. The first span's ids are derived from them, so
      // any replica can join the trace later without storing anything.
      const ids = { traceId: facts.runId.slice(-32), spanId: facts.runId.slice(-16) };
      if (resumed) {
        // Sampling goes by the trace's id, so this repeats the decision that was made for the first span.
        const { decision } = sampler.shouldSample(ROOT_CONTEXT, ids.traceId, '', SpanKind.INTERNAL, {}, []);
        const flags = decision === SamplingDecision.RECORD_AND_SAMPLED ? '01' : '00';
        return new RunSpan(source, contextOf(`00-${ids.traceId}-${ids.spanId}-${flags}`), facts);
      }
      chosen = ids;
      const span = new RunSpan(source, ROOT_CONTEXT, facts);
      chosen = undefined;
      return span;
    },

    // This never rejects. The exporter has already logged any failure.
    close: () => atMost(FLUSH_MS, provider.shutdown()),
  };
}

function contextOf(traceparent: string): Context {
  const [, traceId = '', spanId = '', flags = ''] = traceparent.split('-');
  const traceFlags = Number.parseInt(flags, 16);
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, isRemote: true });
}

interface Source {
  tracer: Tracer;
  secrets: Secrets;
}

export interface RunFacts {
  runId: string;
  threadId: string;
  agent: string;
  version: string;
  /** `provider:name`. */
  model: string;
}

/** The `invoke_agent` span of a run. */
export class RunSpan {
  readonly #span: Span;

  constructor(
    private readonly source: Source,
    parent: Context,
    private readonly facts: RunFacts,
  ) {
    this.#span = start(source, parent, 'invoke_agent', facts.agent, SpanKind.INTERNAL, {
      ...modelAttributes(facts),
      'gen_ai.agent.name': facts.agent,
      'gen_ai.agent.version': facts.version,
      'agent_runner.run.id': facts.runId,
    });
  }

  /** Runs one call to a model inside a `chat` span, which covers its retries and counts their tokens too. */
  async chat(target: ModelTarget, request: ModelRequest, complete: ChatModel['complete']): Promise<ModelReply> {
    const { options } = target;
    const { onText, onDiscarded } = request;
    const address = target.provider === 'script' ? undefined : target.baseUrl;
    const span = start(this.source, childOf(this.#span), 'chat', target.name, SpanKind.CLIENT, {
      ...modelAttributes({ ...this.facts, model: target.id }),
      ...(address && serverAttributes(address)),
      'gen_ai.request.temperature': options.temperature,
      'gen_ai.request.top_p': options.top_p,
      'gen_ai.request.max_tokens': options.max_tokens,
      'gen_ai.request.reasoning.level': options.reasoning_effort,
      'gen_ai.request.stream': onText && true,
      'gen_ai.output.type': request.outputSchema && 'json',
    });
    const began = performance.now();
    let firstTextSeconds: number | undefined;
    const spends: Spend[] = [];
    try {
      const reply = await complete({
        ...request,
        onText:
          onText &&
          ((piece) => {
            firstTextSeconds ??= (performance.now() - began) / 1000;
            onText(piece);
          }),
        onDiscarded(spend) {
          spends.push(spend);
          onDiscarded?.(spend);
        },
      });
      const shown = (text: unknown): string | undefined =>
        typeof text === 'string' ? this.source.secrets.redact(text).slice(0, MAX_PROVIDER_CHARS) : undefined;
      finish(span, {
        ...spendAttributes([...spends, reply]),
        'gen_ai.response.finish_reasons': [reply.finish],
        'gen_ai.response.id': shown(reply.response?.id),
        'gen_ai.response.model': shown(reply.response?.model),
        'gen_ai.response.time_to_first_chunk': firstTextSeconds,
      });
      return reply;
    } catch (error) {
      finish(span, spendAttributes(spends), failureOutcome(error, request.signal));
      throw error;
    }
  }

  tool(tool: { server: string; name: string }, callId: string): ToolSpan {
    return new ToolSpan(this.source, childOf(this.#span), tool, callId);
  }

  /** `cost` is that of the whole run so far, with its children. */
  end(status: string | undefined, cost: number | null, errorType?: string): void {
    finish(
      this.#span,
      { 'agent_runner.run.status': status, 'agent_runner.run.cost_usd': cost ?? undefined },
      errorType,
    );
  }
}

/** The `execute_tool` span of a tool call. */
export class ToolSpan {
  readonly #span: Span;

  constructor(
    private readonly source: Source,
    parent: Context,
    tool: { server: string; name: string },
    callId: string,
  ) {
    this.#span = start(source, parent, 'execute_tool', tool.name, SpanKind.INTERNAL, {
      'gen_ai.tool.name': tool.name,
      'gen_ai.tool.call.id': callId,
      'agent_runner.tool.server': tool.server,
    });
  }

  get traceparent(): string {
    const { traceId, spanId, traceFlags } = this.#span.spanContext();
    return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
  }

  /** Starts the span of the child run that this call delegates to. */
  run(facts: RunFacts): RunSpan {
    return new RunSpan(this.source, childOf(this.#span), facts);
  }

  /** `status` is undefined if the call has not finished, because its run was interrupted or is waiting for approval. */
  end(status: string | undefined): void {
    const errorType = status === 'error' ? 'tool_error' : status === 'unknown' ? 'unknown_outcome' : undefined;
    finish(this.#span, { 'agent_runner.tool.status': status }, errorType);
  }
}

function modelAttributes({ model, threadId }: RunFacts): Attributes {
  const provider = model.slice(0, model.indexOf(':'));
  return {
    'gen_ai.provider.name': provider === 'gemini' ? 'gcp.gemini' : provider,
    'gen_ai.request.model': model.slice(provider.length + 1),
    'gen_ai.conversation.id': threadId,
  };
}

function serverAttributes(baseUrl: string): Attributes {
  const { hostname, port, protocol } = new URL(baseUrl);
  return {
    'server.address': hostname.replace(/^\[|\]$/g, ''),
    'server.port': Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

function spendAttributes(spends: readonly Spend[]): Attributes {
  if (spends.length === 0) return {};
  const usage = noUsage();
  for (const spend of spends) addUsage(usage, spend.usage);
  const cost = spends.reduce((sum, spend) => sum + (spend.cost_usd ?? NaN), 0);
  return {
    'gen_ai.usage.input_tokens': usage.input_tokens,
    'gen_ai.usage.output_tokens': usage.output_tokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cached_input_tokens,
    'gen_ai.usage.cache_write.input_tokens': usage.cache_write_tokens,
    // The earlier name in the conventions, which many backends read.
    'gen_ai.usage.cache_creation.input_tokens': usage.cache_write_tokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoning_tokens,
    'agent_runner.cost_usd': Number.isNaN(cost) ? undefined : cost,
  };
}

function childOf(span: Span): Context {
  return trace.setSpan(ROOT_CONTEXT, span);
}

function start(
  { tracer, secrets }: Source,
  parent: Context,
  operation: string,
  subject: string,
  kind: SpanKind,
  given: Attributes,
): Span {
  const attributes: Attributes = { 'gen_ai.operation.name': operation };
  for (const [key, value] of Object.entries(given))
    if (value !== undefined) attributes[key] = typeof value === 'string' ? secrets.redact(value) : value;
  return tracer.startSpan(`${operation} ${secrets.redact(subject)}`, { kind, attributes }, parent);
}

function finish(span: Span, attributes: Attributes, errorType?: string): void {
  span.setAttributes({ ...attributes, 'error.type': errorType });
  if (errorType !== undefined) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}
