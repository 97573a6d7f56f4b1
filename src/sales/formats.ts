import type { FormatId } from '../schemas/sales.js';
import type { Product, TenantDefaults } from './product.js';

/** AdCP's canonical creative kinds, each with a pattern that recognises it in a format id. The first match wins. */
const KINDS = [
  ['image', /companion/],
  ['video_vast', /vast/],
  ['audio_daast', /daast/],
  ['audio_hosted', /audio|podcast|radio|host_?read/],
  ['video_hosted', /video|(pre|mid|post)[_-]?roll|(in|out)stream|bumper|broadcast|(^|[_-])(c?tv|ott|olv)([_-]|$)/],
  ['native_in_feed', /native|advertorial|sponsored/],
  ['html5', /html|rich[_-]?media/],
  ['display_tag', /[_-](js|tag)$/],
  ['image_carousel', /carousel/],
] as const;

const IMAGE = /display|image|banner|static|leaderboard|billboard|skyscraper|rectangle|mrec|mpu|half_?page|\d_?[x×]_?\d/;

/** The properties of a creative format that can be read from its id. */
export interface Format {
  /** The id, reduced to the characters that AdCP allows. */
  id: string;
  kind: (typeof KINDS)[number][0];
  medium: 'image' | 'video' | 'audio';
  width?: number;
  height?: number;
  durationMs?: number;
}

const FALLBACK_FORMATS = { image: ['display'], video: ['video'], audio: ['audio'] };

export function describeFormat(written: string): Format {
  const plain = written.replaceAll('×', 'x').replace(/[^A-Za-z0-9_-]+/g, '_');
  const id = /[A-Za-z0-9]/.test(plain) ? plain : Buffer.from(written).toString('base64url');
  const words = plain.toLowerCase();
  const kind = KINDS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'image';
  const medium = kind.startsWith('video') ? 'video' : kind.startsWith('audio') ? 'audio' : 'image';
  const size = /(?<!\d)([1-9]\d{1,3})x([1-9]\d{1,3})(?!\d)/.exec(words);
  const seconds = /(?<!\d)([1-9]\d{0,2})_?s(?:ec(?:onds?)?)?(?![a-z])/.exec(words);
  return {
    id,
    kind,
    medium,
    width: size ? Number(size[1]) : undefined,
    height: size ? Number(size[2]) : undefined,
    durationMs: seconds && medium !== 'image' ? Number(seconds[1]) * 1000 : undefined,
  };
}

/** Whether the id says what kind of creative it is. `describeFormat` takes any other id as an image. */
export function namesItsKind(id: string): boolean {
  const words = id.toLowerCase().replaceAll(' ', '_');
  return IMAGE.test(words) || KINDS.some(([, pattern]) => pattern.test(words));
}

/**
 * Returns the product's format ids. AdCP requires at least one, so this falls back to the tenant's default formats and
 * then to the bare medium.
 */
export function formatsOf(product: Product, tenant: TenantDefaults): readonly string[] {
  if (product.formats.length > 0) return product.formats;
  if (tenant.default_formats.length > 0) return tenant.default_formats;
  const words = product.channels[0] ?? product.name;
  if (/audio|podcast|radio/i.test(words)) return FALLBACK_FORMATS.audio;
  return /video|pre-?roll|cinema|(\b|_)(c?tv|olv)\b/i.test(words) ? FALLBACK_FORMATS.video : FALLBACK_FORMATS.image;
}

/**
 * Returns a predicate for the formats that a buyer names. Buyers use other agents' ids, so a format also matches if it
 * has the same kind, size and duration: `display_300x250_image` finds `display_300x250`.
 */
export function formatMatcher(wanted: readonly FormatId[]): (format: Format) => boolean {
  const ids = new Set(wanted.map(({ id }) => id));
  const signatures = new Set(
    wanted.map(({ id, width, height, duration_ms }) => {
      const named = describeFormat(id);
      return signatureOf({
        ...named,
        width: width ?? named.width,
        height: height ?? named.height,
        durationMs: duration_ms ?? named.durationMs,
      });
    }),
  );
  signatures.delete(undefined);
  return (format) => ids.has(format.id) || signatures.has(signatureOf(format));
}

function signatureOf({ kind, width, height, durationMs }: Format): string | undefined {
  return (width ?? durationMs) === undefined ? undefined : [kind, width, height, durationMs].join();
}
