import type { Brief } from './brief.js';

/** How a brief was read, in phrases that a buyer can check. */
export interface Interpretation {
  topics: string[];
  exclusions: string[];
  conditions: string[];
  /** Why no product is left. Present only then. */
  empty_reason?: string;
}

export function interpret({ wanted, denied, limits }: Brief, isEmpty: boolean): Interpretation {
  return {
    topics: wanted.flatMap(({ concept }) => concept?.name ?? []),
    exclusions: denied.map(({ mentions }) => mentions.map(({ text }) => text).join(' ')),
    conditions: limits.map(({ amount, model }) => `at most ${amount} ${model?.toUpperCase() ?? 'in all'}`),
    ...(isEmpty && { empty_reason: 'No product matches the brief and the filters.' }),
  };
}
