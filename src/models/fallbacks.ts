import { messageOf, ServiceError } from '../errors.js';
import type { ModelOptions } from '../schemas/model.js';
import type { Tool } from '../tools/tool.js';
import type { ChatModel, ModelReply, ModelRequest } from './chat-model.js';

/** An agent's model and its fallbacks. Each call starts with the first, whose open breaker fails it at no cost. */
export class FallbackChain implements ChatModel {
  readonly id: string;
  readonly contextTokens: number;

  constructor(
    private readonly first: ChatModel,
    private readonly fallbacks: readonly ChatModel[],
  ) {
    this.id = first.id;
    this.contextTokens = first.contextTokens;
  }

  /** A fallback that cannot take the tools is only a warning, because the agent can run without it. */
  checkTools(tools: readonly Tool[]): readonly string[] {
    const warnings = [...this.first.checkTools(tools)];
    for (const fallback of this.fallbacks) {
      try {
        fallback.checkTools(tools);
      } catch (error) {
        warnings.push(`A fallback cannot be used. ${messageOf(error)}`);
      }
    }
    return warnings;
  }

  async complete(request: ModelRequest): Promise<ModelReply> {
    const { onText, fit } = request;
    let hasSentText = false;
    const watched = {
      ...request,
      onText:
        onText &&
        ((piece: string): void => {
          hasSentText ||= piece.trim() !== '';
          onText(piece);
        }),
    };
    const failures: ServiceError[] = [];
    for (const model of [this.first, ...this.fallbacks]) {
      try {
        const messages = fit && model.contextTokens < this.contextTokens ? await fit(model) : request.messages;
        // The caller chose attachments for the first model, so a fallback goes on without those that it cannot take.
        const needsAttachments = model === this.first && request.needsAttachments;
        const reply = await model.complete({ ...watched, messages, needsAttachments });
        const notes = failures.map(({ message }) => `The fallback '${model.id}' answered. ${message}`);
        return { ...reply, warnings: [...notes, ...reply.warnings] };
      } catch (error) {
        if (request.signal.aborted || !(error instanceof ServiceError)) throw error;
        // A fallback may refuse a request for reasons of its own, so only the first model's refusal is final.
        if (model === this.first && error.details.requestAtFault) throw error;
        failures.push(error);
        // The caller trims the messages and asks again.
        if (error.details.code === 'context_overflow') throw combined(failures, error);
        // A second answer would be appended to the text that the caller already has.
        if (hasSentText && !request.mayRestart) break;
      }
    }
    throw combined(failures);
  }
}

/** The result is transient if any of the models may come back, and asks for the shortest of their waits. */
function combined(failures: ServiceError[], preferred?: ServiceError): ServiceError {
  const transient = failures.filter(({ details }) => details.transient);
  const main = (preferred ?? transient[0] ?? failures[0]) as ServiceError;
  const others = failures.filter((failure) => failure !== main).map(({ message }) => message);
  if (others.length === 0) return main;
  const wait = Math.min(...transient.map(({ details }) => details.retryAfterSeconds ?? 0));
  // The parentheses keep these apart from the provider's text, which follows and belongs to the main failure.
  const message = `${main.message} (The agent's other models failed too. ${others.join(' ')})`;
  return new ServiceError(main.type, message, {
    ...main.details,
    transient: transient.length > 0,
    retryAfterSeconds: wait > 0 && wait < Infinity ? wait : undefined,
  });
}

/** The inherited options that some models refuse, with the words by which a refusal names them. */
const REFUSABLE_OPTIONS: [keyof ModelOptions, RegExp][] = [
  ['temperature', /temperature/i],
  ['top_p', /top_?p\b/i],
  ['reasoning_effort', /effort|support thinking|thinking[_ ]?(?:level|budget|config)/i],
  ['max_tokens', /max(?:imum)?[_ ]?(?:output|completion)?[_ ]?tokens/i],
];

export function refusedOption(error: unknown, options: ModelOptions): keyof ModelOptions | undefined {
  if (!(error instanceof ServiceError) || error.details.code === 'context_overflow') return undefined;
  if (!error.details.requestAtFault && error.type !== 'agent_config_error') return undefined;
  const text = error.details.providerText ?? error.message;
  return REFUSABLE_OPTIONS.find(([option, words]) => options[option] !== undefined && words.test(text))?.[0];
}
