// Finds the media that a provider refuses, so that the rest can still be shown.
import type { MediaPart, Message } from './messages.js';
import { type ProviderAdapter, takesAttachment } from './providers/adapter.js';
import type { ProviderFailure } from './providers/failure.js';

/** How the files of each type start, in base64. */
const SIGNATURES = Object.entries({
  'image/png': /^iVBORw0KGg/,
  'image/jpeg': /^\/9j\//,
  'image/gif': /^R0lGOD/,
  'image/webp': /^UklGR.{7}RUJQ/,
});
/** A refused request is not billed, but it is uploaded, so the combinations that are tried are limited. */
const MAX_COMBINATIONS = 24;
const TOO_MANY = /too (?:many|much)|at most \d|up to \d+ image|number of images|more than \d+ image/i;
const TEXT_ONLY =
  /(?:not|n't) (?:support|accept|a multi-?modal)|(?:input|images|image_url) (?:is|are) (?:not|only) supported|support image input/i;
const ABOUT_ONE_FILE = /format|type|size|dimension|pixel|animated|invalid|corrupt/i;

interface SentMedia {
  key: string;
  part: MediaPart;
  /** False if the model has already replied to a request that had it. */
  isNew: boolean;
}

/** Identifies a media part within a thread. Stored messages hold these keys. */
export function mediaKey(callId: string, index: number): string {
  return `${callId}/${index}`;
}

/** Tools often mislabel an image, and Anthropic refuses one whose bytes are not of the declared type. */
export function withActualType(part: MediaPart): MediaPart {
  const mime_type = imageType(part) ?? part.mime_type;
  return mime_type === part.mime_type ? part : { ...part, mime_type };
}

function imageType({ data }: MediaPart): string | undefined {
  return SIGNATURES.find(([, start]) => start.test(data))?.[0];
}

/** Returns the images and PDFs in a user's message. */
export function attachmentsOf(message: Message | undefined): MediaPart[] {
  return message?.role === 'user' ? message.parts.filter((part) => part.type !== 'text') : [];
}

/** The media to leave out of the requests of one model call. */
export class RefusedMedia {
  /** What the model refused in earlier calls. */
  readonly #earlier = new Set<string>();
  /** What this call's errors have pointed at. */
  readonly #named: string[] = [];
  #guess: SentMedia[] = [];
  #guesses?: Iterator<SentMedia[], undefined>;

  constructor(
    model: string,
    private readonly messages: readonly Message[],
    private readonly adapter: ProviderAdapter,
    /** The attachments that must not be left out. */
    private readonly needed: readonly MediaPart[],
  ) {
    for (const message of messages) {
      // A file that the user sends again gets another try.
      if (this.#earlier.size > 0) for (const { key = '' } of attachmentsOf(message)) this.#earlier.delete(key);
      const refused = message.role === 'assistant' ? message.adjustments?.refused_media : undefined;
      if (refused?.model === model) for (const key of refused.parts) this.#earlier.add(key);
    }
  }

  /** What this call has added. */
  get found(): string[] {
    return [...this.#named, ...this.#guess.map(({ key }) => key)];
  }

  get all(): ReadonlySet<string> {
    return new Set([...this.#earlier, ...this.found]);
  }

  /** Chooses what to leave out next, after a refusal. The last choice is every part. Returns false if none is left. */
  next(failure: ProviderFailure, blamed: MediaPart | undefined): boolean {
    if (blamed) this.forgetGuesses();
    const sent = this.#candidates();
    if (sent.length === this.#guess.length || this.needed.some(({ data }) => data === blamed?.data)) return false;
    const named = sent.filter(({ part }) => part.data === blamed?.data);
    if (named.length > 0) this.#named.push(...named.map(({ key }) => key));
    else this.#guess = (this.#guesses ??= guesses(sent, failure)).next().value ?? sent;
    return true;
  }

  /** Call this when something else has turned out to be refused, since the media may not have been at fault. */
  forgetGuesses(): void {
    this.#guess = [];
    this.#guesses = undefined;
  }

  /** Newest first. */
  #candidates(): SentMedia[] {
    const lastReply = this.messages.findLastIndex(({ role }) => role === 'assistant');
    const all = this.messages.flatMap((message, position) => {
      const isNew = position > lastReply;
      if (message.role !== 'tool') {
        const taken = attachmentsOf(message).filter(({ mime_type }) => takesAttachment(this.adapter, mime_type));
        return taken.map((part) => ({ key: part.key ?? '', part, isNew }));
      }
      return message.parts.flatMap((part, index) =>
        part.type !== 'text' && this.adapter.media?.test(withActualType(part).mime_type)
          ? [{ key: mediaKey(message.call_id, index), part, isNew }]
          : [],
      );
    });
    return all
      .filter(({ key }) => !this.#earlier.has(key) && !this.#named.includes(key))
      .filter(({ key }) => !this.needed.some((part) => part.key === key))
      .toReversed();
  }
}

/** Yields the sets to leave out, smallest and likeliest first, so that the first request that succeeds is the reply. */
function* guesses(sent: SentMedia[], { status, message }: ProviderFailure): Generator<SentMedia[], undefined> {
  if (status === 413 || TOO_MANY.test(message)) {
    for (let kept = sent.length >> 1; kept > 0; kept >>= 1) yield sent.slice(kept);
    return;
  }
  if (!TEXT_ONLY.test(message) || ABOUT_ONE_FILE.test(message)) yield* faultyParts(sent, message);
  // Many servers take images and no PDF, and some gateways read a PDF for a model that takes no images.
  const images = sent.filter(({ part }) => part.type === 'image');
  if (images.length === 0 || images.length === sent.length) return;
  yield sent.filter((each) => !images.includes(each));
  yield images;
}

/** The guesses for a server that takes these kinds of media, but not these very files. */
function* faultyParts(sent: SentMedia[], message: string): Generator<SentMedia[], undefined> {
  const unreadable = sent.filter(({ part }) => part.type === 'image' && !imageType(part));
  if (unreadable.length > 0 && unreadable.length < sent.length) yield unreadable;
  const fresh = sent.filter(({ isNew }) => isNew);
  let tried = 0;
  for (let size = 1; size < fresh.length && tried < MAX_COMBINATIONS; size++) {
    for (const combination of combinations(fresh, size)) {
      if (tried++ >= MAX_COMBINATIONS) break;
      yield combination;
    }
  }
  if (fresh.length === sent.length) return;
  if (fresh.length > 0) yield fresh;
  // An older part can be at fault when the thread has changed model, or its run failed before.
  if (sent.length > 1 && /image|audio|pdf|document|file/i.test(message))
    for (const each of sent) if (!each.isNew) yield [each];
}

function* combinations<T>(items: T[], size: number): Generator<T[]> {
  for (const [index, item] of items.entries()) {
    if (size === 1) yield [item];
    else for (const rest of combinations(items.slice(index + 1), size - 1)) yield [item, ...rest];
  }
}
