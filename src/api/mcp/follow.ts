// Follows a run for an MCP call: reports its progress, and passes its input requests on to a client that can elicit.
import type { Caller } from '../../auth/caller.js';
import { ServiceError } from '../../errors.js';
import { roundNumbers } from '../../lib/json.js';
import { interruptedError } from '../../runs/handle.js';
import { describeRequest } from '../../runs/journal/views.js';
import type { Runs } from '../../runs/service.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { InputRequest, Run } from '../../schemas/run.js';
import type { EventFrame, RunEvent } from '../../schemas/run-events.js';
import type { CallContext, InputRequired } from './protocol.js';

/** How often a silent run reports progress, since clients time out on a call that reports none. */
const PROGRESS_MS = 500;
/** How long a call stays open for a person. The run goes on waiting afterwards. */
const PERSON_MS = 10 * 60_000;

/** A run that has ended or waits. */
export interface Stop {
  run: Run;
  eventId: number;
  /** Why the client's answer was not taken. */
  problem?: string;
}

export class RunFollower {
  constructor(
    private readonly runs: Runs,
    private readonly caller: Caller,
    private readonly runId: string,
    private readonly context: CallContext,
  ) {}

  /**
   * Follows the run until it ends, or waits for something that this call cannot supply. It also returns a failed run.
   * Without `events`, it reads the run from its start.
   */
  async follow(events?: AsyncIterable<EventFrame>): Promise<Stop | InputRequired> {
    const { elicitation, retry, signal } = this.context;
    let stop = await this.#untilStop(events ?? (await this.#eventsAfter(0, signal)));
    while (elicitation) {
      const asked = this.#askable(stop.run);
      // A 2026 client is asked for everything at once, and answers with its next call.
      const replies = retry?.responses ?? {};
      const next = elicitation.ask ? asked[0] : asked.find(([id]) => actionOf(replies[id]));
      if (!next) {
        if (asked.length === 0 || asked.some(([id]) => replies[id] !== undefined)) break;
        const requests = asked.map(([id, params]) => [id, { method: 'elicitation/create', params }] as const);
        return { resultType: 'input_required', inputRequests: Object.fromEntries(requests), requestState: this.runId };
      }
      const [id, params] = next;
      stop = await this.#respond(stop, id, async (withdrawn) => elicitation.ask?.(params, withdrawn) ?? replies[id]);
      if (isOpen(stop, id)) break;
    }
    return stop;
  }

  /** Returns the id and the `elicitation/create` parameters of each request that the client can show. */
  #askable(run: Run): [string, JsonObject][] {
    const requests = run.input_requests.map((request): [string, JsonObject] => [request.id, paramsOf(request)]);
    return requests.filter(([, params]) => this.context.elicitation?.canShow(params));
  }

  /** Answers one request with the client's reply, and follows the run on. If the request stays open, so does the stop. */
  async #respond(stop: Stop, id: string, ask: (signal: AbortSignal) => Promise<unknown>): Promise<Stop> {
    const done = new AbortController();
    const signal = AbortSignal.any([this.context.signal, done.signal]);
    // The request may also expire, or be answered on another API.
    const movedOn = this.#untilClosed(stop, id, signal);
    let timer: NodeJS.Timeout | undefined;
    const gaveUp = new Promise<Stop>((resolve) => (timer = setTimeout(resolve, PERSON_MS, stop)));
    const answer = async (): Promise<Stop> => {
      const reply = await ask(signal).catch(() => undefined);
      const action = actionOf(reply);
      if (!action) return stop;
      const kind = stop.run.input_requests.find((request) => request.id === id)?.kind;
      if (kind === 'sign_in' && action === 'accept') return movedOn;
      clearTimeout(timer);
      const { content } = reply as JsonObject;
      const isFilledIn = action === 'accept' && kind !== 'url' && isJsonObject(content);
      try {
        await this.runs.answer(this.caller, this.runId, {
          responses: [{ id, action, ...(isFilledIn && { content }) }],
        });
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
        if (error.status === 400) return { ...stop, problem: error.message };
        if (error.status !== 409) throw error;
      }
      return movedOn;
    };
    try {
      return await Promise.race([movedOn, gaveUp, answer()]);
    } finally {
      clearTimeout(timer);
      done.abort();
    }
  }

  async #untilClosed(from: Stop, id: string, signal: AbortSignal): Promise<Stop> {
    let stop = from;
    while (isOpen(stop, id)) stop = await this.#untilStop(await this.#eventsAfter(stop.eventId, signal));
    return stop;
  }

  async #eventsAfter(eventId: number, signal: AbortSignal): Promise<AsyncIterable<EventFrame>> {
    const events = await this.runs.follow(this.caller, this.runId, eventId, signal);
    if (!events) throw interruptedError(this.runId);
    return events;
  }

  async #untilStop(events: AsyncIterable<EventFrame>): Promise<Stop> {
    const { progress } = this.context;
    const heartbeat = progress && setInterval(() => progress(`Run ${this.runId} is working`), PROGRESS_MS).unref();
    let stop: Stop | undefined;
    try {
      for await (const { id = 0, event } of events) {
        // Only the last event counts, because a replay includes earlier waits that have since ended.
        stop = 'run' in event ? { run: event.run, eventId: id } : undefined;
        const step = describeStep(event);
        if (step === undefined) continue;
        progress?.(step);
        heartbeat?.refresh();
      }
    } finally {
      clearInterval(heartbeat);
    }
    if (!stop) throw interruptedError(this.runId);
    return stop;
  }
}

function isOpen({ run }: Stop, id: string): boolean {
  return run.input_requests.some((request) => request.id === id);
}

/** `cancel` means that the person closed the dialog without choosing, so it leaves the request open. */
function actionOf(reply: unknown): 'accept' | 'decline' | undefined {
  const action = isJsonObject(reply) ? reply.action : undefined;
  return action === 'accept' || action === 'decline' ? action : undefined;
}

/** A question's choices go in its message, because an `enum` would forbid any other answer. Only its owner's run has a sign-in URL. */
function paramsOf(request: InputRequest): JsonObject {
  const { message, schema, url } = request;
  if (!schema) return { mode: 'url', message, url };
  return {
    mode: 'form',
    message: describeRequest(request),
    requestedSchema: roundNumbers({ properties: {}, ...schema }),
  };
}

function describeStep(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'run.started':
      return `Run ${event.run_id} started`;
    case 'tool.started':
      return `Calling ${event.call.server}/${event.call.tool_name}`;
    case 'tool.progress':
      return event.message;
    case 'tool.completed':
      return `${event.call.server}/${event.call.tool_name}: ${event.call.status}`;
    default:
      return undefined;
  }
}
