import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Sales } from './sales.js';

/** Counts and times rankings and AdCP tasks, by whichever door they come. */
export function meteredSales(sales: Sales, metrics: Metrics): Sales {
  async function measure<T>(
    slug: string,
    task: string,
    signal: AbortSignal,
    work: () => Promise<T>,
    outcomeOf: (result: T) => string,
  ): Promise<T> {
    const began = performance.now();
    try {
      const result = await work();
      metrics.salesAnswered(slug, task, outcomeOf(result), performance.now() - began);
      return result;
    } catch (error) {
      metrics.salesAnswered(slug, task, failureOutcome(error, signal), performance.now() - began);
      throw error;
    }
  }

  return {
    ...sales,
    async rank(caller, slug, request, signal) {
      // First, so that a slug which a caller made up never becomes a label.
      sales.requireTenant(caller, slug);
      const work = (): ReturnType<Sales['rank']> => sales.rank(caller, slug, request, signal);
      return measure(slug, 'rank', signal, work, ({ ranker }) => (ranker.endsWith('; fallback') ? 'fallback' : 'ok'));
    },
    adcpTools: (caller, slug, baseUrl) =>
      sales.adcpTools(caller, slug, baseUrl).map((tool) => ({
        ...tool,
        call: (args, signal) =>
          measure(
            slug,
            tool.name,
            signal,
            () => tool.call(args, signal),
            ({ isError }) => (isError ? 'error' : 'ok'),
          ),
      })),
  };
}
