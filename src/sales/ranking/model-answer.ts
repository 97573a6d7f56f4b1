import { parseJsonAnswer } from '../../models/json-answer.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Product } from '../product.js';
import type { RankedProduct } from './ranker.js';

/** The same for every request, with no list of ids, because providers compile and cache each new schema. */
export const ANSWER_SCHEMA: JsonObject = {
  type: 'object',
  properties: {
    items: {
      type: 'array',
      items: {
        type: 'object',
        properties: {
          product_id: { type: 'string' },
          reason: { type: 'string', description: 'One sentence.' },
          score: { type: 'number', description: 'From 0 to 1.' },
        },
        required: ['product_id', 'reason', 'score'],
        additionalProperties: false,
      },
    },
  },
  required: ['items'],
  additionalProperties: false,
};

const NO_REASON = 'Chosen by the ranking model, which gave no reason.';

/**
 * `fault` says why the model should be asked again, in our words alone, since outside callers may see it. `ranked` is
 * what can be used: known ids once each, and scores only if none is out of range, for one may mean another scale.
 */
export function checkAnswer(text: string, shortlist: readonly Product[]): { ranked?: RankedProduct[]; fault?: string } {
  const fault = 'it is not JSON with a list of items';
  const answer = parseJsonAnswer(text, (value) => (itemsOf(value) ? undefined : fault));
  const items = answer.ok ? itemsOf(answer.value) : undefined;
  if (!items) return { fault };

  const unranked = new Map(shortlist.map((product) => [product.id, product]));
  const chosen: { product: Product; reason: string; score: unknown }[] = [];
  for (const item of items) {
    // A bare number could be an id or a position, so it is neither.
    const { product_id, id, reason, score }: JsonObject = isJsonObject(item) ? item : { id: textOf(item) };
    const written = product_id ?? id;
    const product = unranked.get(typeof written === 'number' ? String(written) : textOf(written));
    if (!product) continue;
    unranked.delete(product.id);
    chosen.push({ product, reason: textOf(reason) || NO_REASON, score: score ?? undefined });
  }
  if (items.length > 0 && chosen.length === 0) return { fault: 'it names none of the given product ids' };

  if (!chosen.every(hasValidScore)) {
    const ranked = chosen.map(({ product, reason }) => ({ product, reason }));
    return { ranked, fault: 'a score is not a number from 0 to 1' };
  }
  if (chosen.every(({ score }) => score !== undefined)) chosen.sort((a, b) => Number(b.score) - Number(a.score));
  return { ranked: chosen };
}

function itemsOf(answer: unknown): unknown[] | undefined {
  const items = isJsonObject(answer) ? answer.items : answer;
  return Array.isArray(items) ? items : undefined;
}

function hasValidScore<T extends { score: unknown }>(item: T): item is T & { score: number | undefined } {
  return item.score === undefined || (typeof item.score === 'number' && item.score >= 0 && item.score <= 1);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value.trim() : '';
}
