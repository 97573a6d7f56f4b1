import type { JsonObject } from '../../schemas/json.js';
import { describeFormat, type Format, formatMatcher } from '../formats.js';
import type { Inventory } from '../inventories.js';
import { adcpPage, type FormatsRequest, notApplied } from './protocol.js';

const ASSET_TYPES: Record<Format['kind'], string> = {
  image: 'image',
  image_carousel: 'image',
  native_in_feed: 'text',
  html5: 'html',
  display_tag: 'javascript',
  video_hosted: 'video',
  video_vast: 'vast',
  audio_hosted: 'audio',
  audio_daast: 'daast',
};

const UNSUPPORTED_FORMAT_CONDITIONS = [
  'is_responsive',
  'publisher_domain',
  'property_id',
  'wcag_level',
  'disclosure_positions',
  'disclosure_persistence',
  'output_format_ids',
  'input_format_ids',
] as const;

/** Lists the formats of the tenant's products, with the details that can be read from their ids. */
export function listFormats(request: FormatsRequest, { portfolio }: Inventory, agentUrl: string): JsonObject {
  const formats = new Map(portfolio.formats.map(describeFormat).map((format) => [format.id, format]));
  const isNamed = request.format_ids && formatMatcher(request.format_ids);
  const search = request.name_search?.toLowerCase().replaceAll('_', ' ') ?? '';
  const found = [...formats.values()].filter(
    (format) =>
      (isNamed?.(format) ?? true) &&
      (request.asset_types?.includes(ASSET_TYPES[format.kind]) ?? true) &&
      within(format.width, request.min_width, request.max_width) &&
      within(format.height, request.min_height, request.max_height) &&
      nameOf(format).toLowerCase().includes(search),
  );
  const { page, pagination } = adcpPage(found, (format) => format.id, request.pagination);
  return {
    formats: page.map((format) => toAdcpFormat(format, agentUrl)),
    pagination,
    ...notApplied(UNSUPPORTED_FORMAT_CONDITIONS.filter((name) => request[name] !== undefined)),
  };
}

function within(size: number | undefined, min?: number, max?: number): boolean {
  if (min === undefined && max === undefined) return true;
  return size !== undefined && size >= (min ?? 0) && size <= (max ?? Infinity);
}

function nameOf({ id }: Format): string {
  return id.charAt(0).toUpperCase() + id.slice(1).replaceAll('_', ' ');
}

function toAdcpFormat(format: Format, agentUrl: string): JsonObject {
  const { id, kind, width, height, durationMs } = format;
  const requirements =
    durationMs && kind.endsWith('_hosted') ? { min_duration_ms: durationMs, max_duration_ms: durationMs } : undefined;
  return {
    format_id: { agent_url: agentUrl, id },
    name: nameOf(format),
    canonical: { kind },
    renders: width && [{ role: 'primary', dimensions: { width, height } }],
    assets: [
      { item_type: 'individual', asset_id: 'main', asset_type: ASSET_TYPES[kind], required: true, requirements },
    ],
  };
}
