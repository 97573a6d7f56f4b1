import { ServiceError } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import type { Tool } from '../tools/tool.js';
import type { ChatModel, ModelReply, ModelRequest, ModelTarget } from './chat-model.js';
import { turnsOf } from './history.js';
import { answerFormat } from './json-schema/profiles.js';
import { attachmentsOf, RefusedMedia } from './media.js';
import type { Adjustments, AssistantMessage, TextPart } from './messages.js';
import { type Feature, type Prompt, type ProviderAdapter, ReplyDraft, takesAttachment } from './providers/adapter.js';
import { anthropicAdapter } from './providers/anthropic.js';
import { contextWindow, type Endpoint, endpointOf, PROVIDER_TRAITS } from './providers/endpoint.js';
import { ProviderFailure } from './providers/failure.js';
import { geminiAdapter } from './providers/gemini.js';
import { ollamaAdapter } from './providers/ollama.js';
import { openAIChatAdapter } from './providers/openai-chat.js';
import { ABOUT_ATTACHMENTS, refusedFeature } from './providers/refused-feature.js';
import type { RetryPolicy } from './retry-policy.js';
import { scriptModel } from './script-model.js';
import { allowOnlyFirstCall, resolveCalls, type ToolSet, toolSet } from './tool-set.js';

const NO_TOOLS: readonly Tool[] = [];
/** OpenAI's models that do not reason, or that its Responses API lacks. */
const CHAT_COMPLETIONS_MODELS = /^(?:ft:)?(?:gpt-[34]|chatgpt)|-(?:chat|search|audio)\b/;

/** The state of one call of `complete`, across its attempts. */
interface ModelCall {
  request: ModelRequest;
  adapter: ProviderAdapter;
  without: Set<Feature>;
  refusedMedia: RefusedMedia;
  emptyReplies: number;
}

/** A model behind a provider's HTTP API. */
export class ProviderModel implements ChatModel {
  readonly id: string;
  readonly contextTokens: number;
  #adapter?: Promise<ProviderAdapter>;
  /** Remembered so that only the first call spends a request on finding out. */
  readonly #refusedSchemas = new WeakSet<JsonObject>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly policy: RetryPolicy,
  ) {
    this.id = endpoint.id;
    this.contextTokens = contextWindow(endpoint);
  }

  checkTools(tools: readonly Tool[]): readonly string[] {
    return this.#toolSet(tools).warnings;
  }

  async complete(request: ModelRequest): Promise<ModelReply> {
    const adapter = await (this.#adapter ??= createAdapter(this.endpoint));
    const without = new Set<Feature>();
    if (request.outputSchema && this.#refusedSchemas.has(request.outputSchema)) without.add('format');
    const needed = request.needsAttachments ? attachmentsOf(request.messages.at(-1)) : [];
    const refusedMedia = new RefusedMedia(this.id, request.messages, adapter, needed);
    const call: ModelCall = { request, adapter, without, refusedMedia, emptyReplies: 0 };

    const reply = await this.policy.call(this.endpoint, request.signal, (signal) => this.#attempt(call, signal));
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

  /** Makes one request, and one more for each part of it that the provider refuses. */
  async #attempt(call: ModelCall, signal: AbortSignal): Promise<ModelReply> {
    const { request, adapter, without, refusedMedia } = call;
    const tools = this.#toolSet(without.has('tools') ? NO_TOOLS : request.tools);
    const prompt = promptOf(call, tools);
    const draft = new ReplyDraft(adapter.provider, request.onText, request.onReasoning);
    try {
      await adapter.send(prompt, draft, signal);
      return this.#reply(call, prompt, draft, tools);
    } catch (error) {
      if (error instanceof ProviderFailure && error.reason === 'refusal') {
        draft.finish = 'refusal';
        const reply = this.#reply(call, prompt, draft, tools);
        const warning = `The provider of model '${this.id}' refused the request: ${this.policy.providerText(error)}`;
        return { ...reply, warnings: [...reply.warnings, warning] };
      }
      const { usage } = draft;
      if (usage.input_tokens + usage.output_tokens > 0)
        request.onDiscarded?.({ model: this.id, usage, cost_usd: null });
      if (!(error instanceof ProviderFailure)) throw error;
      error.mayRepeat = !prompt.stream || draft.text.trim() === '' || request.mayRestart === true;
      let feature = error.mayRepeat ? refusedFeature(error, prompt) : undefined;
      if (feature === 'media' && !refusedMedia.next(error, adapter.blamedMedia?.(prompt, error.message))) {
        if (error.status === 413 || ABOUT_ATTACHMENTS.test(error.message)) throw this.#attachmentRefused(error);
        feature = refusedFeature(error, { ...prompt, without: new Set([...without, 'media']) });
      }
      if (!feature) throw error;
      if (feature === 'tools' && !request.toolsOptional) {
        const message = `Model '${this.id}' takes no tools. Choose one that does, remove the agent's "tools", or set "skip_unavailable" to run without them.`;
        throw new ServiceError('agent_config_error', message, { providerText: this.policy.providerText(error) });
      }
      this.policy.logFailure(error, `Asking the model again without: ${feature}`);
      if (feature !== 'media') {
        without.add(feature);
        refusedMedia.forgetGuesses();
      }
      return this.#attempt(call, signal);
    }
  }

  #attachmentRefused(failure: ProviderFailure): ServiceError {
    const details = {
      code: 'attachment_refused',
      requestAtFault: true,
      providerText: this.policy.providerText(failure),
    };
    return new ServiceError('invalid_request', `Model '${this.id}' cannot take the attachments.`, details);
  }

  /** Throws `ProviderFailure` when the reply is unusable. */
  #reply(call: ModelCall, prompt: Prompt, draft: ReplyDraft, tools: ToolSet): ModelReply {
    const { adapter, without } = call;
    const finish = finishOf(draft, prompt);
    if (finish === 'stop' && draft.calls.length === 0 && draft.text.trim() === '') {
      call.emptyReplies++;
      throw new ProviderFailure('unusable', 'the reply was empty');
    }
    // A refusal keeps only its text, because its calls must not run.
    const text: TextPart[] = draft.text ? [{ type: 'text', text: draft.text }] : [];
    let parts = finish === 'refusal' ? text : resolveCalls(draft, tools);
    if (this.endpoint.options.parallel_tool_calls === false) parts = allowOnlyFirstCall(parts);

    const warnings = adapter.warnings?.(prompt, draft.usage) ?? [];
    if (without.has('tools')) warnings.push(`Model '${this.id}' takes no tools, so it ran without them.`);
    const adjustments = adjustmentsOf(call, this.id);
    const refused = adjustments?.refused_media?.parts ?? [];
    const attachments = call.request.messages.flatMap(attachmentsOf);
    if (refused.some((key) => !attachments.some((part) => part.key === key))) {
      warnings.push(`Model '${this.id}' refused the media in a tool result, and saw a placeholder in its place.`);
    }
    if (attachments.some(({ key = '', mime_type }) => refused.includes(key) || !takesAttachment(adapter, mime_type))) {
      warnings.push(`Model '${this.id}' cannot take an attachment, and saw a placeholder in its place.`);
    }
    const message: AssistantMessage = { role: 'assistant', parts, ...(adjustments && { adjustments }) };
    return { message, finish, model: this.id, usage: draft.usage, cost_usd: null, warnings, response: draft.response };
  }
}

/** What is known, without asking its provider, about the attachments that a model takes. */
export async function inputLimitsOf(
  target: ModelTarget,
): Promise<{ takes: (type: string) => boolean; contextTokens: number }> {
  if (target.provider === 'script') return { takes: () => true, contextTokens: scriptModel(target).contextTokens };
  const endpoint = endpointOf(target);
  const adapter = await createAdapter(endpoint);
  return { takes: (type) => takesAttachment(adapter, type), contextTokens: contextWindow(endpoint) };
}

function adjustmentsOf(call: ModelCall, model: string): Adjustments | undefined {
  const parts = call.refusedMedia.found;
  const adjustments: Adjustments = {};
  if (call.without.has('provider_data')) adjustments.stale_provider_data = call.adapter.provider;
  if (parts.length > 0) adjustments.refused_media = { model, parts };
  if (asksToContinue(call)) adjustments.asked_to_continue = true;
  return Object.keys(adjustments).length > 0 ? adjustments : undefined;
}

/**
 * A model that says nothing after a tool's result has decided that its turn is over, and would do so again if the same
 * request were sent. An empty reply to a user is more often chance, so that request is repeated once as it is.
 */
function asksToContinue({ request, emptyReplies }: ModelCall): boolean {
  return emptyReplies > (request.messages.at(-1)?.role === 'tool' ? 0 : 1);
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

function promptOf(call: ModelCall, tools: ToolSet): Prompt {
  const { request, adapter, without } = call;
  const hasTools = tools.byAlias.size > 0;
  const answer = request.outputSchema && answerFormat(request.outputSchema);
  const format = without.has('format') ? undefined : answer?.native;
  return {
    system: answer ? `${request.system}\n\n${answer.instruction}`.trimStart() : request.system,
    turns: turnsOf(request.messages, {
      tools,
      provider: without.has('provider_data') ? undefined : adapter.provider,
      media: adapter.media,
      takesPdf: adapter.takesPdf,
      refusedMedia: call.refusedMedia.all,
      askToContinue: asksToContinue(call),
      callId: adapter.callId,
    }),
    tools: hasTools ? tools : undefined,
    format: format && adapter.supportsFormat(format, hasTools) ? format : undefined,
    stream: request.onText !== undefined,
    isOneOff: request.isOneOff,
    without,
  };
}

function finishOf({ finish, calls }: ReplyDraft, { stream }: Prompt): ModelReply['finish'] {
  if (finish === 'refusal') return finish;
  // This includes a call that was cut off: the run continues, so that the model can be told.
  if (calls.length > 0) return 'stop';
  if (finish === 'length') return finish;
  if (finish === 'broken')
    throw new ProviderFailure(stream ? 'connection' : 'unusable', 'the reply ended before it was complete');
  return 'stop';
}
