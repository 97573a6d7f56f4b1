import { currencyOf } from './amounts.js';

/**
 * The names of each field, in lower case without punctuation, the most exact first. A name after `?` may mean something
 * else (`type`, `market`), so a value there that does not read as the field is kept as text instead of costing the row.
 */
const NAMES = {
  product_id: 'productid id sku productcode productsku packageid placementid adunitid inventoryid itemid code',
  name: `name productname title producttitle packagename placementname adunitname inventoryname itemname displayname
    product package placement adunit item`,
  description: 'description productdescription desc longdescription shortdescription details summary',
  delivery_type: 'deliverytype ? delivery guaranteed isguaranteed dealtype buytype type',
  is_fixed_price: 'isfixedprice fixedprice isfixed fixed ? pricetype',
  pricing_model: 'pricingmodel ? pricemodel costmodel ratetype costtype pricing unit',
  cpm: `cpm fixedcpm cpmprice pricecpm cpmrate ratecpm netcpm cpmnet basecpm grosscpm cpmgross
    ratecardcpm price rate ? ratecard cost`,
  floor_price: 'floorprice floorpricecpm floorcpm cpmfloor mincpm minimumcpm bidfloor pricefloor cpmrange ? floor',
  min_spend: 'minspend minimumspend minspendperpackage minbudget minimumbudget',
  currency: 'currency currencycode ccy',
  pricing_options: 'pricingoptions',
  is_custom: 'iscustom ? custom',
  expires_at:
    'expiresat expires expiry expirydate expiration expirationdate expireson validuntil availableuntil enddate',
  policy_compliance: 'policycompliance policy compliance',
  targeted_ages: 'targetedages targetages targetage agerange agegroup ages demoagerange',
  verified_minimum_age: 'verifiedminimumage verifiedminage minimumage minage ? agegate',
  formats: 'formats formatids format formatid creativeformats formatoptions adformats adformat',
  sizes: '? sizes size adsizes adsize creativesizes dimensions',
  channels: 'channels channel ? inventorytype mediatype mediatypeanyof medium',
  countries: `countries country countrycodes countrycode geocountries geocountry geocountryanyof
    ? geotargets geotargeting geo geos geography markets market`,
  status: '? status active isactive enabled',
  nested: '? targetingtemplate targeting',
};

export type Field = keyof typeof NAMES;

export interface Column {
  /** As the file spells it. */
  label: string;
  field?: Field;
  /** Of two columns for one field, the lower wins. */
  precedence: number;
  loose: boolean;
  /** The code or sign in a heading such as `CPM (EUR)`. */
  currency?: string;
}

const MEANINGS = new Map(
  Object.entries(NAMES).flatMap(([field, list]) => {
    const names = list.split(/\s+/);
    const looseFrom = names.includes('?') ? names.indexOf('?') : names.length;
    return names.map((name, precedence) => [
      name,
      { field: field as Field, precedence, loose: precedence > looseFrom },
    ]);
  }),
);

const AMOUNTS: readonly (Field | undefined)[] = ['cpm', 'floor_price', 'min_spend'];

export function columnFor(heading: string): Column {
  const label = heading.trim();
  const exact = meaningOf(label);
  if (exact && !/\p{Sc}/u.test(label)) return { label, ...exact };

  const words = label.match(/[A-Za-z]{0,2}\p{Sc}|[\p{L}\p{N}]+/gu) ?? [];
  const currency = words.find((word) => currencyOf(word) !== undefined);
  const priced = meaningOf(words.filter((word) => word !== currency && word !== 'in').join(''));
  if (currency && priced && AMOUNTS.includes(priced.field)) return { label, ...priced, currency };

  // A remark in brackets, as in `Name (required)`. That of `Price (per day)` changes the meaning.
  const plain = meaningOf(label.replace(/\([^()]*\)$/, ''));
  if (plain && !AMOUNTS.includes(plain.field)) return { label, ...plain };
  return { label, precedence: 0, loose: false };
}

function meaningOf(label: string): Omit<Column, 'label'> | undefined {
  return MEANINGS.get(label.toLowerCase().replace(/[^\p{L}\p{N}]/gu, ''));
}
