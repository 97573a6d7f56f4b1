// Sets up OpenTelemetry's SDK: what is sampled, and how it is exported.
import { hostname } from 'node:os';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BatchSpanProcessor,
  type BatchSpanProcessorOptions,
  type IdGenerator,
  ParentBasedSampler,
  type Sampler,
  type SpanExporter,
  type SpanLimits,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import type { Logger } from './logger.js';

/** The `OTEL_` variables. The exporter reads some of them itself, but not from `.env`. */
export interface TracingSettings {
  url: string;
  isJson: boolean;
  headers: Record<string, string>;
  timeoutMillis: number | undefined;
  compression: 'gzip' | 'none' | undefined;
  tls: Record<'ca' | 'cert' | 'key', Buffer | undefined>;
  resource: Record<string, string>;
  sampling: { ratio: number; followsParent: boolean };
  batch: Omit<BatchSpanProcessorOptions, 'exporter'>;
  spanLimits: SpanLimits;
}

export function createProvider(
  settings: TracingSettings & { version: string; log: Logger },
  idGenerator: IdGenerator,
): { provider: TracerProvider; sampler: Sampler } {
  const { sampling, resource, batch, spanLimits, version, log } = settings;
  const root = sampling.ratio === 1 ? new AlwaysOnSampler() : new TraceIdRatioBasedSampler(sampling.ratio);
  const sampler = sampling.followsParent ? new ParentBasedSampler({ root }) : root;
  const service = { 'service.version': version, 'host.name': hostname(), ...resource };
  const provider = new TracerProvider({
    resource: defaultResource().merge(resourceFromAttributes(service)),
    spanProcessors: [new BatchSpanProcessor({ ...batch, exporter: createExporter(settings, log) })],
    sampler,
    spanLimits,
    idGenerator,
  });
  return { provider, sampler };
}

type ExporterOptions = NonNullable<ConstructorParameters<typeof ProtobufExporter>[0]>;

/** The SDK drops a failed batch silently. This logs the first failure of each outage. */
function createExporter(settings: TracingSettings, log: Logger): SpanExporter {
  const { url, isJson, headers, timeoutMillis, tls } = settings;
  const compression = settings.compression as ExporterOptions['compression'];
  const options = { url, headers, timeoutMillis, compression, httpAgentOptions: { keepAlive: true, ...tls } };
  const exporter = isJson ? new JsonExporter(options) : new ProtobufExporter(options);
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing) {
          const message = 'Spans are being dropped. Check OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS.';
          log.warn({ reason: error.message, code: 'code' in error ? error.code : undefined }, message);
        }
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
