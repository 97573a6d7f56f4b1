// OpenTelemetry tracing. Spans follow the GenAI conventions, and hold only names, ids and counts: never a message, an
// argument, a result or an error's text.
//
// Import this file only when an endpoint is set. Nothing is registered globally, so a program that embeds the service
// keeps its own OpenTelemetry set-up, and no AsyncLocalStorage slows its promises.
import { hostname } from 'node:os';
import { unescape } from 'node:querystring';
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
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, RandomIdGenerator, type SpanExporter, TracerProvider } from '@opentelemetry/sdk-trace';
import { atMost } from '../lib/timers.js';
import type { ModelTarget } from '../models/chat-model.js';
import type { Usage } from '../models/messages.js';
import type { Logger } from './logger.js';
import { failureOutcome } from './metrics.js';
import type { Secrets } from './secrets.js';

/** How long a collector that is down or slow may hold up a shutdown. */
const FLUSH_MS = 3000;

interface TracingOptions {
  endpoint: string;
  /** `OTEL_EXPORTER_OTLP_HEADERS`. */
  headers: string | undefined;
  serviceName: string;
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
  const { serviceName, version, secrets } = options;
  const random = new RandomIdGenerator();
  let chosen: { traceId: string; spanId: string } | undefined;
  const service = { 'service.name': serviceName, 'service.version': version, 'host.name': hostname() };
  const provider = new TracerProvider({
    resource: defaultResource().merge(resourceFromAttributes(service)),
    spanProcessors: [new BatchSpanProcessor({ exporter: createExporter(options) })],
    // This is the only way to choose a span's ids in the SDK.
    idGenerator: {
      generateTraceId: () => chosen?.traceId ?? random.generateTraceId(),
      generateSpanId: () => chosen?.spanId ?? random.generateSpanId(),
    },
  });
  const source = { tracer: provider.getTracer('agent-runner', version), secrets };

  return {
    run(facts, { traceparent, resumed }) {
      if (traceparent) return new RunSpan(source, contextOf(traceparent), facts);
      // A run's id has 32 hex digits, of which the last 18 are random. The first span's ids are derived from them, so
      // any replica can join the trace later without storing anything.
      const ids = { traceId: facts.runId.slice(-32), spanId: facts.runId.slice(-16) };
      if (resumed) return new RunSpan(source, contextOf(`00-${ids.traceId}-${ids.spanId}-01`), facts);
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

/** The SDK drops a failed batch silently. This logs the first failure of each outage. */
function createExporter({ endpoint, headers, log }: TracingOptions): SpanExporter {
  const url = new URL(endpoint);
  url.pathname = url.pathname.replace(/(\/v1\/traces)?\/*$/, '/v1/traces');
  const exporter = new OTLPTraceExporter({ url: url.href, headers: parseHeaders(headers ?? '') });
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing) {
          const message = 'Spans are being dropped. Check OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS.';
          log.warn({ reason: error.message, code: 'code' in error ? error.code : undefined }, message);
        }
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** The exporter reads this variable itself, but not from `.env`. An invalid entry is not quoted: it may be a key. */
function parseHeaders(text: string): Record<string, string> {
  const entries = text.split(',').filter((entry) => entry.trim() !== '');
  return Object.fromEntries(
    entries.map((entry) => {
      const [, name, value] = /^([\w.-]+)\s*=\s*([ -~]+)$/.exec(unescape(entry).trim()) ?? [];
      if (name && value) return [name, value];
      throw new Error('OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs in ASCII, separated by commas.');
    }),
  );
}

interface Source {
  tracer: Tracer;
  secrets: Secrets;
}

export interface RunFacts {
  runId: string;
  threadId: string;
  agent: string;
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
      'agent_runner.run.id': facts.runId,
    });
  }

  /** Runs one call to the agent's model inside a `chat` span. */
  async chat<Reply extends { finish: string; usage: Usage }>(
    { name, options }: ModelTarget,
    signal: AbortSignal,
    complete: () => Promise<Reply>,
  ): Promise<Reply> {
    const span = start(this.source, childOf(this.#span), 'chat', name, SpanKind.CLIENT, {
      ...modelAttributes(this.facts),
      'gen_ai.request.temperature': options.temperature,
      'gen_ai.request.top_p': options.top_p,
      'gen_ai.request.max_tokens': options.max_tokens,
    });
    try {
      const reply = await complete();
      finish(span, {
        'gen_ai.response.finish_reasons': [reply.finish],
        'gen_ai.usage.input_tokens': reply.usage.input_tokens,
        'gen_ai.usage.output_tokens': reply.usage.output_tokens,
      });
      return reply;
    } catch (error) {
      finish(span, {}, failureOutcome(error, signal));
      throw error;
    }
  }

  tool(tool: { server: string; name: string }, callId: string): ToolSpan {
    return new ToolSpan(this.source, childOf(this.#span), tool, callId);
  }

  end(status: string | undefined, errorType?: string): void {
    finish(this.#span, { 'agent_runner.run.status': status }, errorType);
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
