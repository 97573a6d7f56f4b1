import { addUsage, noUsage, type Usage } from '../messages.js';
import type { ReplyDraft } from './adapter.js';

/** A reply that is still unfinished after this many requests ends as if it had reached `max_tokens`. */
const MAX_REQUESTS = 10;

/** Repeats `request` for as long as it returns true, which means that the provider has more of the reply to send. */
export async function sendUntilComplete(draft: ReplyDraft, request: () => Promise<boolean>): Promise<void> {
  let isUnfinished = await request();
  for (let sent = 1; isUnfinished && sent < MAX_REQUESTS; sent++) {
    // Each request is billed, and reports only its own usage.
    const earlier = { ...draft.usage };
    for (const key of Object.keys(earlier) as (keyof Usage)[]) draft.usage[key] = 0;
    draft.finish = 'broken';
    try {
      isUnfinished = await request();
    } finally {
      const total = noUsage();
      for (const usage of [earlier, draft.usage]) addUsage(total, usage);
      const { cached_input_tokens: cached, cache_write_tokens: cacheWrite, reasoning_tokens: reasoning } = total;
      draft.setUsage(total.input_tokens, total.output_tokens, { cached, cacheWrite, reasoning });
    }
  }
  if (isUnfinished) draft.finish = 'length';
}
