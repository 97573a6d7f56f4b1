import { ServiceError } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import type { Tool } from '../tools/tool.js';
import type { ChatModel, ModelReply, ModelRequest } from './chat-model.js';
import { turnsOf } from './history.js';
import { answerFormat } from './json-schema/profiles.js';
import type { TextPart, Usage } from './messages.js';
import { type Feature, type Prompt, type ProviderAdapter, ReplyDraft } from './providers/adapter.js';
import { anthropicAdapter } from './providers/anthropic.js';
import { type Endpoint, PROVIDER_TRAITS } from './providers/endpoint.js';
import { ProviderFailure } from './providers/failure.js';
import { geminiAdapter } from './providers/gemini.js';
import { ollamaAdapter } from './providers/ollama.js';
import { openAIChatAdapter } from './providers/openai-chat.js';
import { refusedFeature } from './providers/refused-feature.js';
import type { RetryPolicy } from './retry-policy.js';
import { allowOnlyFirstCall, resolveCalls, type ToolSet, toolSet } from './tool-set.js';

const NO_TOOLS: readonly Tool[] = [];
/** OpenAI's models that do not reason, or that its Responses API lacks. */
const CHAT_COMPLETIONS_MODELS = /^(?:ft:)?(?:gpt-[34]|chatgpt)|-(?:chat|search|audio)\b/;

/** The state of one call of `complete`, across its attempts. */
interface ModelCall {
  request: ModelRequest;
  adapter: ProviderAdapter;
  without: Set<Feature>;
  /** Includes discarded replies, because they are billed too. */
  usage: Usage;
}

/** A model behind a provider's HTTP API. */
export class ProviderModel implements ChatModel {
  readonly id: string;
  readonly contextTokens: number;
  #adapter?: Promise<ProviderAdapter>;
  // These remember what the server has refused, so that only the first call spends a request on finding out.
  readonly #refusedParameters = new Set<Feature>();
  readonly #refusedSchemas = new WeakSet<JsonObject>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly policy: RetryPolicy,
  ) {
    const { id, provider, options } = endpoint;
    this.id = id;
    this.contextTokens = options.context_tokens ?? PROVIDER_TRAITS[provider].contextTokens(options);
  }

  checkTools(tools: readonly Tool[]): readonly string[] {
    return this.#toolSet(tools).warnings;
  }

  async complete(request: ModelRequest): Promise<ModelReply> {
    const adapter = await (this.#adapter ??= createAdapter(this.endpoint));
    const without = new Set(this.#refusedParameters);
    if (request.outputSchema && this.#refusedSchemas.has(request.outputSchema)) without.add('format');
    const call: ModelCall = { request, adapter, without, usage: { input_tokens: 0, output_tokens: 0 } };

    const reply = await this.policy.call(this.endpoint, request.signal, (signal) => this.#attempt(call, signal));
    if (without.has('max_tokens')) this.#refusedParameters.add('max_tokens');
    if (without.has('stream_options')) this.#refusedParameters.add('stream_options');
    if (without.has('format') && request.outputSchema) this.#refusedSchemas.add(request.outputSchema);
    return reply;
  }

  #toolSet(tools: readonly Tool[]): ToolSet {
    const { schemaProfile, maxTools = Infinity } = PROVIDER_TRAITS[this.endpoint.provider];
    const converted = toolSet(tools, schemaProfile);
    if (converted.byAlias.size <= maxTools) return converted;
    throw new ServiceError(
      'agent_config_error',
      `The agent has ${converted.byAlias.size} tools, and model '${this.id}' takes at most ${maxTools}. List fewer in its "tools", with "server/tool" patterns.`,
    );
  }

  /** Makes one request, and one more for each feature that the provider refuses. */
  async #attempt(call: ModelCall, signal: AbortSignal): Promise<ModelReply> {
    const { request, adapter, without, usage } = call;
    const tools = this.#toolSet(without.has('tools') ? NO_TOOLS : request.tools);
    const prompt = promptOf(call, tools);
    const draft = new ReplyDraft(adapter.provider, request.onText);
    try {
      await adapter.send(prompt, draft, signal);
      usage.input_tokens += draft.usage.input_tokens;
      usage.output_tokens += draft.usage.output_tokens;
      return this.#reply(call, prompt, draft, tools);
    } catch (error) {
      if (!(error instanceof ProviderFailure)) throw error;
      error.mayRepeat = !prompt.stream || draft.text === '' || request.mayRestart === true;
      const feature = error.mayRepeat ? refusedFeature(error, prompt) : undefined;
      if (!feature) throw error;
      if (feature === 'tools' && !request.toolsOptional) {
        const message = `Model '${this.id}' takes no tools. Choose one that does, remove the agent's "tools", or set "skip_unavailable" to run without them.`;
        throw new ServiceError('agent_config_error', message, { providerText: this.policy.providerText(error) });
      }
      this.policy.logFailure(error, `Asking the model again without: ${feature}`);
      without.add(feature);
      return this.#attempt(call, signal);
    }
  }

  #reply({ adapter, without, usage }: ModelCall, prompt: Prompt, draft: ReplyDraft, tools: ToolSet): ModelReply {
    const finish = finishOf(draft);
    // A refusal keeps only its text, because its calls must not run.
    const text: TextPart[] = draft.text ? [{ type: 'text', text: draft.text }] : [];
    let parts = finish === 'refusal' ? text : resolveCalls(draft, tools);
    if (this.endpoint.options.parallel_tool_calls === false) parts = allowOnlyFirstCall(parts);

    const warnings = adapter.warnings?.(prompt, draft.usage) ?? [];
    if (without.has('tools')) warnings.push(`Model '${this.id}' takes no tools, so it ran without them.`);
    if (without.has('media')) {
      warnings.push(`Model '${this.id}' refused the media in a tool result, and saw only its text.`);
    }
    return { message: { role: 'assistant', parts }, finish, model: this.id, usage, cost_usd: null, warnings };
  }
}

async function createAdapter(endpoint: Endpoint): Promise<ProviderAdapter> {
  const { provider, name, options, isOfficial } = endpoint;
  if (provider === 'anthropic') return anthropicAdapter(endpoint);
  if (provider === 'gemini') return geminiAdapter(endpoint);
  if (provider === 'ollama') return ollamaAdapter(endpoint);
  const api = options.api ?? (isOfficial && !CHAT_COMPLETIONS_MODELS.test(name) ? 'responses' : 'chat');
  if (api === 'chat') return openAIChatAdapter(endpoint);
  return (await import('./providers/openai-responses.js')).openAIResponsesAdapter(endpoint);
}

function promptOf({ request, adapter, without }: ModelCall, tools: ToolSet): Prompt {
  const hasTools = tools.byAlias.size > 0;
  const answer = request.outputSchema && answerFormat(request.outputSchema);
  const format = without.has('format') ? undefined : answer?.native;
  return {
    system: answer ? `${request.system}\n\n${answer.instruction}`.trimStart() : request.system,
    turns: turnsOf(request.messages, {
      tools,
      provider: without.has('provider_data') ? undefined : adapter.provider,
      media: without.has('media') ? undefined : adapter.media,
      callId: adapter.callId,
    }),
    tools: hasTools ? tools : undefined,
    format: format && adapter.supportsFormat(format, hasTools) ? format : undefined,
    stream: request.onText !== undefined,
    without,
  };
}

/** Throws `ProviderFailure` when the reply is unusable. */
function finishOf({ finish, text, calls }: ReplyDraft): ModelReply['finish'] {
  if (finish === 'refusal') return finish;
  // This includes a call that was cut off: the run continues, so that the model can be told.
  if (calls.length > 0) return 'stop';
  if (finish === 'length') return finish;
  if (finish === 'broken') throw new ProviderFailure('unusable', 'the reply ended before it was complete');
  if (text.trim() === '') throw new ProviderFailure('unusable', 'the reply was empty');
  return 'stop';
}
