import type { TenantDefinition } from '../config/files/tenants.js';
import type { FormatId } from '../schemas/sales.js';
import type { Product } from './product.js';

/** AdCP's canonical kinds of creative, each with the words that give it away in an id. The first match counts. */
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

/** What a format's id says about it. */
export interface Format {
  /** Fit to be an AdCP id. */
  id: string;
  kind: (typeof KINDS)[number][0];
  medium: 'image' | 'video' | 'audio';
  width?: number;
  height?: number;
  durationMs?: number;
}

const STAND_INS = { image: ['display'], video: ['video'], audio: ['audio'] };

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

/** AdCP needs a format for every product. Failing the sheet and the tenant's default, it is the bare medium. */
export function formatsOf(product: Product, tenant: TenantDefinition): readonly string[] {
  if (product.formats.length > 0) return product.formats;
  if (tenant.default_formats.length > 0) return tenant.default_formats;
  const words = product.channels[0] ?? product.name;
  if (/audio|podcast|radio/i.test(words)) return STAND_INS.audio;
  return /video|pre-?roll|cinema|(\b|_)(c?tv|olv)\b/i.test(words) ? STAND_INS.video : STAND_INS.image;
}

/**
 * A test for the formats that a buyer names. Buyers use the ids of other agents, so `display_300x250_image` also finds
 * `display_300x250`: the same kind, with the same size and length.
 */
export function formatMatcher(wanted: readonly FormatId[]): (format: Format) => boolean {
  const ids = new Set(wanted.map(({ id }) => id));
  const shapes = new Set(
    wanted.map(({ id, width, height, duration_ms }) => {
      const named = describeFormat(id);
      return shapeOf({
        ...named,
        width: width ?? named.width,
        height: height ?? named.height,
        durationMs: duration_ms ?? named.durationMs,
      });
    }),
  );
  shapes.delete(undefined);
  return (format) => ids.has(format.id) || shapes.has(shapeOf(format));
}

function shapeOf({ kind, width, height, durationMs }: Format): string | undefined {
  return (width ?? durationMs) === undefined ? undefined : [kind, width, height, durationMs].join();
}
