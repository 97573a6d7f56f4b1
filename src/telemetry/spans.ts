// Spans by OpenTelemetry's GenAI conventions. They hold names, ids and counts: no message, argument, result or error text.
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
import type { ModelTarget } from '../schemas/model.js';
import type { Tool } from '../tools/tool.js';
import type { Usage } from '../models/messages.js';
import { failureOutcome } from './outcome.js';
import type { Secrets } from './secrets.js';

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

/** `invoke_agent`. */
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
    const span = start(this.source, under(this.#span), 'chat', name, SpanKind.CLIENT, {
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

  tool(tool: Tool, callId: string): ToolSpan {
    return new ToolSpan(this.source, under(this.#span), tool, callId);
  }

  end(status: string | undefined, errorType?: string): void {
    finish(this.#span, { 'agent_runner.run.status': status }, errorType);
  }
}

/** `execute_tool`. */
export class ToolSpan {
  readonly #span: Span;

  constructor(
    private readonly source: Source,
    parent: Context,
    tool: Tool,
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

  /** For the child run that this call delegates to. */
  run(facts: RunFacts): RunSpan {
    return new RunSpan(this.source, under(this.#span), facts);
  }

  /** With no status, the call is still open: its run was interrupted, or awaits a decision. */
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

function under(span: Span): Context {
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
