// Starts one run for each signed delivery to an agent's hook.
import { createHash, randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Config, Snapshot } from '../../config/config.js';
import { ServiceError } from '../../errors.js';
import { verifySignature } from '../../lib/signatures.js';
import type { JsonObject } from '../../schemas/json.js';
import { AlreadyClaimed, type TriggerStore } from '../../store/triggers.js';
import type { StartTriggered } from '../submit.js';

const TOLERANCE_MINUTES = 5;
const DEFAULT_MESSAGE = 'A webhook has arrived. Its body is the context.';

export interface HookDelivery {
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** Called only once the signature is known to be valid. */
  readContext(): JsonObject | undefined;
  traceparent?: string;
}

export class Hooks {
  /** By agent. A broken file keeps its hook, so that its sender is told of the error and not that it may not deliver. */
  #hooks = new Map<string, { secret: string | undefined; message: string }>();
  /** Stands in where there is no secret, so that a refusal takes as long whether or not the agent exists. */
  readonly #unknownSecret = randomUUID();

  constructor(
    private readonly config: Config,
    private readonly store: TriggerStore,
    private readonly start: StartTriggered,
  ) {
    this.#read(config.current());
    config.onChange((snapshot) => this.#read(snapshot));
  }

  /** Returns the id of the delivery's run, which an earlier copy of the delivery may have started. */
  async receive(agent: string, delivery: HookDelivery): Promise<string> {
    const { secret = this.#unknownSecret, message = '' } = this.#hooks.get(agent) ?? {};
    const signed = verifySignature(secret, delivery.headers, delivery.body);
    if (!signed) {
      throw new ServiceError(
        'unauthorized',
        "The delivery has no valid signature for a hook of this name. Check the URL, and sign the body with the hook's secret as Standard Webhooks or GitHub does.",
      );
    }
    if (signed.sentAt !== undefined && Math.abs(Date.now() - signed.sentAt) > TOLERANCE_MINUTES * 60_000) {
      const text = `webhook-timestamp is more than ${TOLERANCE_MINUTES} minutes from this service's time. Sign the delivery again, and check both clocks.`;
      throw new ServiceError('unauthorized', text, { code: 'stale_timestamp' });
    }

    const digest = createHash('sha256').update(`${agent} ${signed.id}`).digest('base64url');
    const earlier = await this.store.runOfDelivery(digest);
    if (earlier) return earlier;
    const { traceparent } = delivery;
    const context = delivery.readContext();
    try {
      return await this.start('hook', { agent, message, context, traceparent, claim: { delivery: digest } });
    } catch (error) {
      // A copy that arrived at the same time may also have taken the last place in the queue.
      const isRace = error instanceof AlreadyClaimed || (error as ServiceError).details?.code === 'queue_full';
      const winner = isRace && (await this.store.runOfDelivery(digest));
      if (winner) return winner;
      throw error;
    }
  }

  #read({ agents }: Snapshot): void {
    this.#hooks = new Map([...this.#hooks].filter(([name]) => agents.get(name)?.ok === false));
    for (const [name, file] of agents) {
      if (!file.ok || !file.value.hook) continue;
      const { secret_env, message = DEFAULT_MESSAGE } = file.value.hook;
      const secret = this.config.hookSecret(secret_env);
      this.#hooks.set(name, { secret: secret.ok ? secret.value : undefined, message });
    }
  }
}
