import { isJsonObject } from '../../schemas/json.js';
import type { Price, Product } from '../product.js';
import type { Field } from './columns.js';
import type { Fields } from './fields.js';
import {
  agreedCurrency,
  type Amount,
  asText,
  BadValue,
  currencyOf,
  type Notation,
  readAmount,
  readBoolean,
  readList,
  unpack,
} from './values.js';

const MODELS = ['cpm', 'vcpm', 'cpc', 'cpcv', 'cpv', 'cpp', 'cpa', 'flat_rate', 'time'];
const AUCTION = /^(dynamic|auction|floor|bid|biddable|variable)$/i;

interface Context {
  notation: Notation;
  /** The tenant's default currency. */
  currency: string;
}

interface Money {
  value: number;
  currency: string;
}

/** Reads a row's pricing options. Returns an empty list if the row has no price information. */
export function readPrices(fields: Fields, deliveryType: Product['deliveryType'], context: Context): Price[] {
  const stated = fields.read('currency', (value) => agreedCurrency([asText(value)], context.currency));
  const options = fields.read('pricing_options', (value) =>
    readList(value).map((option) => readOption(option, { ...context, currency: stated ?? context.currency })),
  );
  if (options) return options;

  const money = (field: Field, read: (value: unknown) => Amount | undefined, usual: string): Money | undefined =>
    fields.read(field, (value) => {
      const amount = read(value);
      if (!amount) return undefined;
      // A currency from an inferred column is only the default, so that it cannot make the row fail.
      const [binding, fallback] = fields.column('currency')?.inferred ? [undefined, stated] : [stated, undefined];
      const marks = [...amount.marks, fields.column(field)?.currency, binding].filter((mark) => mark !== undefined);
      const fits = fallback !== undefined && marks.every((mark) => currencyOf(mark)?.includes(fallback));
      return { value: amount.value, currency: agreedCurrency(marks, fits ? fallback : usual) };
    });
  const rate = money('cpm', (value) => readAmount(value, context.notation), context.currency);
  const floor = money('floor_price', (value) => readAmount(lowEnd(value), context.notation), context.currency);
  const currency = rate?.currency ?? floor?.currency ?? stated ?? context.currency;
  const minSpend = money('min_spend', (value) => readAmount(value, context.notation), currency);
  const terms = fields.read('pricing_model', readModel);
  const fixed = fields.read('is_fixed_price', readFixed) ?? terms?.fixed;

  const price = (isFixed: boolean, cost?: Money): Price => ({
    model: terms?.model ?? 'cpm',
    currency: cost?.currency ?? currency,
    fixed: isFixed,
    amount: cost?.value,
    minSpend: minSpend?.currency === (cost?.currency ?? currency) ? minSpend.value : undefined,
  });
  if (rate && floor && fixed === undefined) return [price(true, rate), price(false, floor)];
  if (floor && !(rate && fixed)) return [price(false, floor)];
  if (rate || minSpend || stated || terms || fixed !== undefined) {
    return [price(fixed ?? (rate !== undefined && deliveryType !== 'non_guaranteed'), rate)];
  }
  return [];
}

/** Returns the lower end of a range such as `[15, 40]`. */
function lowEnd(cell: unknown): unknown {
  const value = unpack(cell);
  if (Array.isArray(value)) return value[0];
  return isJsonObject(value) ? value.min : value;
}

function readFixed(value: unknown): boolean {
  const text = asText(value);
  if (/^fixed$/i.test(text)) return true;
  return AUCTION.test(text) ? false : readBoolean(value);
}

/** Reads a pricing model such as `cpm` or `flat rate`, which may include the kind of price, as in `fixed_cpm`. */
function readModel(value: unknown): { model: string; fixed?: boolean } {
  const words: string[] =
    asText(value)
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  const kind = words.find((word) => word === 'fixed' || AUCTION.test(word));
  const rest = words.filter((word) => word !== kind && word !== 'price').join('_');
  const model = /^flat(_fee)?$/.test(rest) ? 'flat_rate' : rest || (kind && 'cpm');
  if (!model || !MODELS.includes(model)) throw new BadValue(`is not a pricing model. Use ${MODELS.join(', ')}.`);
  return { model, fixed: kind === undefined ? undefined : kind === 'fixed' };
}

/** Reads an AdCP pricing option. Before AdCP 3, the price was in `rate` and `is_fixed`. */
function readOption(option: unknown, { notation, currency }: Context): Price {
  if (!isJsonObject(option)) throw new BadValue('is not a list of AdCP pricing options. Write each as a JSON object.');
  const amount = (value: unknown): number | undefined =>
    value === undefined || value === null ? undefined : readAmount(value, notation)?.value;
  const rate = amount(option.fixed_price ?? option.rate);
  const guidance = isJsonObject(option.price_guidance) ? option.price_guidance : {};
  const fixed = rate !== undefined && option.is_fixed !== false;
  return {
    model: readModel(option.pricing_model ?? 'cpm').model,
    currency: agreedCurrency([asText(option.currency ?? currency)], currency),
    fixed,
    amount: fixed ? rate : (amount(option.floor_price ?? guidance.floor) ?? rate),
    minSpend: amount(option.min_spend_per_package),
  };
}
