import { ServiceError } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import type { Tool } from '../tools/tool.js';
import type { AssistantMessage, TextPart, Usage } from './messages.js';
import { answerFormat } from './answer-format.js';
import type { ChatModel, ModelReply, ModelRequest } from './chat-model.js';
import { type Dialect, Draft, type Feature, type Prompt } from './dialects/dialect.js';
import { ProviderFailure } from './failure.js';
import type { Guard } from './guard.js';
import { turnsOf } from './history.js';
import { type Endpoint, PROVIDERS } from './providers.js';
import { refusedFeature } from './refused-feature.js';
import { allowOnlyFirstCall, readParts } from './tool-calling/calls.js';
import { type ToolSet, toolSet } from './tool-calling/tool-set.js';
import type { Transport } from './transport.js';

const NO_TOOLS: readonly Tool[] = [];

/** One call of `complete`, across its attempts. */
interface Call {
  request: ModelRequest;
  dialect: Dialect;
  transport: Transport;
  without: Set<Feature>;
  /** Replies that were thrown away are billed too. */
  usage: Usage;
}

/** A model behind a provider's HTTP API. */
export class ProviderModel implements ChatModel {
  readonly id: string;
  readonly contextTokens: number;
  #dialect?: Promise<Dialect>;
  readonly #declarations = new WeakMap<ToolSet, string>();
  // What this server is known to refuse, so that only the first call pays for finding out.
  readonly #refusedParameters = new Set<Feature>();
  readonly #refusedSchemas = new WeakSet<JsonObject>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly guard: Guard,
    private readonly transport: () => Promise<Transport>,
  ) {
    this.id = endpoint.id;
    this.contextTokens =
      endpoint.options.context_tokens ?? PROVIDERS[endpoint.provider].contextTokens(endpoint.options);
  }

  checkTools(tools: readonly Tool[]): readonly string[] {
    return this.#offer(tools).warnings;
  }

  async complete(request: ModelRequest): Promise<ModelReply> {
    this.#dialect ??= PROVIDERS[this.endpoint.provider].dialect(this.endpoint);
    const call: Call = {
      request,
      dialect: await this.#dialect,
      transport: await this.transport(),
      without: new Set(this.#refusedParameters),
      usage: { input_tokens: 0, output_tokens: 0 },
    };
    if (request.outputSchema && this.#refusedSchemas.has(request.outputSchema)) call.without.add('format');

    const reply = await this.guard.call(this.endpoint, request.signal, (signal) => this.#attempt(call, signal));
    if (call.without.has('max_tokens')) this.#refusedParameters.add('max_tokens');
    if (call.without.has('stream_options')) this.#refusedParameters.add('stream_options');
    if (call.without.has('format') && request.outputSchema) this.#refusedSchemas.add(request.outputSchema);
    return reply;
  }

  #offer(tools: readonly Tool[]): ToolSet {
    const { flavour, maxTools = Infinity } = PROVIDERS[this.endpoint.provider];
    const offered = toolSet(tools, flavour);
    if (offered.byAlias.size <= maxTools) return offered;
    throw new ServiceError(
      'agent_config_error',
      `The agent has ${offered.byAlias.size} tools, and model '${this.id}' takes at most ${maxTools}. Name fewer in its "tools", with "server/tool" patterns.`,
    );
  }

  /** One request, and one more for each feature that the provider turns out to refuse. */
  async #attempt(call: Call, signal: AbortSignal): Promise<ModelReply> {
    const { request, dialect, without, usage } = call;
    const tools = this.#offer(without.has('tools') ? NO_TOOLS : request.tools);
    const prompt = this.#prompt(call, tools);
    const draft = new Draft(dialect.nativeName, request.onText);
    try {
      await call.transport.post({
        url: dialect.url(prompt.stream),
        headers: this.endpoint.headers,
        body: withTools(JSON.stringify(dialect.body(prompt)), prompt.toolsJson),
        signal,
        onEvent: dialect.reader(draft),
      });
      usage.input_tokens += draft.usage.input_tokens;
      usage.output_tokens += draft.usage.output_tokens;
      return this.#reply(call, prompt, draft, tools);
    } catch (error) {
      if (!(error instanceof ProviderFailure)) throw error;
      error.mayRepeat = !prompt.stream || draft.text === '' || request.mayRestart === true;
      const feature = error.mayRepeat ? refusedFeature(error, prompt) : undefined;
      if (!feature) throw error;
      if (feature === 'tools' && !request.toolsOptional) throw this.#takesNoTools(error);
      this.guard.note(error, `Asking the model again without: ${feature}`);
      without.add(feature);
      return this.#attempt(call, signal);
    }
  }

  #prompt({ request, dialect, without }: Call, tools: ToolSet): Prompt {
    const toolsJson = tools.byAlias.size > 0 ? this.#declare(tools, dialect) : undefined;
    const answer = request.outputSchema && answerFormat(request.outputSchema);
    const format = without.has('format') ? undefined : answer?.native;
    return {
      system: answer ? `${request.system}\n\n${answer.instruction}`.trimStart() : request.system,
      turns: turnsOf(request.messages, {
        tools,
        nativeName: without.has('native') ? undefined : dialect.nativeName,
        media: without.has('media') ? undefined : dialect.media,
        callId: dialect.callId,
      }),
      toolsJson,
      format: format && dialect.takesFormat(format, toolsJson !== undefined) ? format : undefined,
      stream: request.onText !== undefined,
      without,
    };
  }

  #declare(tools: ToolSet, dialect: Dialect): string {
    let json = this.#declarations.get(tools);
    if (json === undefined) {
      json = JSON.stringify(dialect.declare([...tools.byAlias.values()]));
      this.#declarations.set(tools, json);
    }
    return json;
  }

  #reply({ dialect, without, usage }: Call, prompt: Prompt, draft: Draft, tools: ToolSet): ModelReply {
    const finish = finishOf(draft);
    // A refusal keeps only its text: its calls must not run, and its provider data would be of no use without them.
    const refusal: TextPart[] = draft.text ? [{ type: 'text', text: draft.text }] : [];
    const parts = finish === 'refusal' ? refusal : readParts(draft, tools);
    const message: AssistantMessage = {
      role: 'assistant',
      parts: this.endpoint.options.parallel_tool_calls === false ? allowOnlyFirstCall(parts) : parts,
    };

    const warnings = dialect.warnings?.(prompt, draft.usage) ?? [];
    if (without.has('tools')) warnings.push(`Model '${this.id}' takes no tools, so it ran without them.`);
    if (without.has('media'))
      warnings.push(`Model '${this.id}' refused the media in a tool result, and saw only its text.`);
    return { message, finish, usage, warnings };
  }

  #takesNoTools(failure: ProviderFailure): ServiceError {
    const message = `Model '${this.id}' takes no tools. Choose one that does, remove the agent's "tools", or set "skip_unavailable" to run without them.`;
    return new ServiceError('agent_config_error', message, { providerText: this.guard.quote(failure) });
  }
}

/** Throws when the reply is no use. */
function finishOf({ finish, text, calls }: Draft): ModelReply['finish'] {
  if (finish === 'refusal') return finish;
  // Also when a call was cut off: the run goes on, so that the model is told.
  if (calls.length > 0) return 'stop';
  if (finish === 'length') return finish;
  if (finish === 'broken') throw new ProviderFailure('unusable', 'the reply ended before it was complete');
  if (text.trim() === '') throw new ProviderFailure('unusable', 'the reply was empty');
  return 'stop';
}

/** Splices in the tools, which are most of a request and are serialised only once. */
function withTools(body: string, toolsJson: string | undefined): string {
  return toolsJson === undefined ? body : `${body.slice(0, -1)},"tools":${toolsJson}}`;
}
