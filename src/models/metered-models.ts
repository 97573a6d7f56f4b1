import type { Usage } from './messages.js';
import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Models } from './chat-model.js';

/** Counts and times every call, whether a run or a ranking makes it. */
export function meteredModels(models: Models, metrics: Metrics): Models {
  async function measure<T>(
    id: string,
    operation: 'chat' | 'embeddings',
    signal: AbortSignal,
    call: () => Promise<T>,
    usageOf?: (reply: T) => Usage,
  ): Promise<T> {
    const began = performance.now();
    try {
      const reply = await call();
      metrics.modelCalled(id, operation, 'ok', performance.now() - began, usageOf?.(reply));
      return reply;
    } catch (error) {
      metrics.modelCalled(id, operation, failureOutcome(error, signal), performance.now() - began);
      throw error;
    }
  }

  return {
    ...models,
    chat(target) {
      const model = models.chat(target);
      return {
        id: model.id,
        contextTokens: model.contextTokens,
        checkTools: (tools) => model.checkTools(tools),
        complete: (request) =>
          measure(
            model.id,
            'chat',
            request.signal,
            () => model.complete(request),
            (reply) => reply.usage,
          ),
      };
    },
    embed: (target, texts, signal) =>
      measure(target.id, 'embeddings', signal, () => models.embed(target, texts, signal)),
  };
}
