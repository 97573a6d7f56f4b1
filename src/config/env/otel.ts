// OpenTelemetry's variables. As its specification says, one that cannot be used is ignored with a warning: a platform
// may set them for every program that it runs.
import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import type { TracingSettings } from '../../telemetry/trace-provider.js';
import { isHttpUrl, type Variables } from './variables.js';

const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`]);
const LONGEST_MS = 2 ** 31 - 1;

/** Returns undefined if tracing is off. Throws only for a bad `OTEL_EXPORTER_OTLP_ENDPOINT` or its headers. */
export function readOtel(variables: Variables, warnings: string[]): TracingSettings | undefined {
  /** Returns the first of the variables that is set and usable. A value is never quoted, because it may hold a key. */
  function read<T>(names: string[], expected: string, parse: (text: string) => T | undefined): T | undefined {
    for (const name of names) {
      const text = variables.text(name);
      const value = text === undefined ? undefined : parse(text);
      if (value !== undefined) return value;
      if (text !== undefined) warnings.push(`${name} is ignored, because it is not ${expected}.`);
    }
    return undefined;
  }
  const oneOf = <T extends string>(names: string[], values: readonly T[]): T | undefined =>
    read(names, `one of ${values.join(', ')}`, (text) => values.find((value) => value === text.toLowerCase()));
  const number = (...names: string[]): number | undefined =>
    read(names, 'a whole number above 0', (text) =>
      /^[1-9]\d*$/.test(text) ? Math.min(+text, LONGEST_MS) : undefined,
    );
  const file = (suffix: string): Buffer | undefined => read(exporter(suffix), 'a readable file', contentOf);

  const exporters = variables.list('OTEL_TRACES_EXPORTER').map((name) => name.toLowerCase());
  if (variables.text('OTEL_SDK_DISABLED')?.toLowerCase() === 'true' || exporters.includes('none')) return undefined;
  const base = variables.url('OTEL_EXPORTER_OTLP_ENDPOINT');
  const headers = parseHeaders(variables.text('OTEL_EXPORTER_OTLP_HEADERS') ?? '');
  const serviceName = variables.text('OTEL_SERVICE_NAME');
  const url =
    read(['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT'], 'an HTTP URL', (text) => (isHttpUrl(text) ? text : undefined)) ??
    tracesUrl(base ?? (exporters.includes('otlp') ? 'http://localhost:4318' : undefined));
  if (exporters.some((name) => name !== 'otlp')) warnings.push('OTEL_TRACES_EXPORTER supports only otlp and none.');
  if (url === undefined) return undefined;

  const pairs = 'a list of name=value pairs, separated by commas';
  if (!headers) throw new Error('OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs in ASCII, separated by commas.');
  const resource = read(['OTEL_RESOURCE_ATTRIBUTES'], pairs, parsePairs);
  const sampler = oneOf(['OTEL_TRACES_SAMPLER'], SAMPLERS) ?? 'parentbased_always_on';
  const ratio = sampler.endsWith('ratio')
    ? read(['OTEL_TRACES_SAMPLER_ARG'], 'from 0 to 1', (text) => (+text >= 0 && +text <= 1 ? +text : undefined))
    : Number(sampler.endsWith('always_on'));
  return {
    url,
    isJson: oneOf(exporter('PROTOCOL'), ['http/protobuf', 'http/json']) === 'http/json',
    headers: { ...headers, ...read(['OTEL_EXPORTER_OTLP_TRACES_HEADERS'], pairs, parseHeaders) },
    timeoutMillis: number(...exporter('TIMEOUT')),
    compression: oneOf(exporter('COMPRESSION'), ['gzip', 'none']),
    tls: { ca: file('CERTIFICATE'), cert: file('CLIENT_CERTIFICATE'), key: file('CLIENT_KEY') },
    resource: {
      ...resource,
      'service.name': serviceName ?? resource?.['service.name'] ?? 'agent-runner',
    },
    sampling: { ratio: ratio ?? 1, followsParent: sampler.startsWith('parentbased') },
    batch: {
      scheduledDelayMillis: number('OTEL_BSP_SCHEDULE_DELAY'),
      exportTimeoutMillis: number('OTEL_BSP_EXPORT_TIMEOUT'),
      maxQueueSize: number('OTEL_BSP_MAX_QUEUE_SIZE'),
      maxExportBatchSize: number('OTEL_BSP_MAX_EXPORT_BATCH_SIZE'),
    },
    spanLimits: {
      attributeCountLimit: number('OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT', 'OTEL_ATTRIBUTE_COUNT_LIMIT'),
      attributeValueLengthLimit: number('OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT', 'OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT'),
    },
  };
}

/** Returns the two names of an exporter's setting. The one for traces overrides the one for all signals. */
function exporter(suffix: string): string[] {
  return [`OTEL_EXPORTER_OTLP_TRACES_${suffix}`, `OTEL_EXPORTER_OTLP_${suffix}`];
}

function tracesUrl(base: string | undefined): string | undefined {
  if (base === undefined) return undefined;
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/v1\/traces)?\/*$/, '/v1/traces');
  return url.href;
}

function parsePairs(text: string): Record<string, string> | undefined {
  const entries = text.split(',').filter((entry) => entry.trim() !== '');
  const pairs = entries.map((entry) => /^([^=\s]+)\s*=\s*(.*)$/s.exec(unescape(entry).trim())?.slice(1));
  return pairs.includes(undefined) ? undefined : (Object.fromEntries(pairs as string[][]) as Record<string, string>);
}

function parseHeaders(text: string): Record<string, string> | undefined {
  const headers = Object.entries(parsePairs(text) ?? { '': '' });
  if (!headers.every(([name, value]) => /^[\w.-]+$/.test(name) && /^[ -~]+$/.test(value))) return undefined;
  return Object.fromEntries(headers);
}

function contentOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
