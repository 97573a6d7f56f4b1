/** What sheets write besides ISO 3166-1 alpha-2 codes and English names. An empty list is no restriction. */
const OTHER_NAMES = {
  'global, worldwide, world, international, all, any, ww': '',
  'usa, united states of america, america': 'US',
  'uk, gbr, great britain, britain, england, scotland, wales, northern ireland': 'GB',
  'uae, are': 'AE',
  'korea, republic of korea, kor': 'KR',
  'holland, nld': 'NL',
  'czech republic, cze': 'CZ',
  'turkey, tur': 'TR',
  'hong kong, hkg': 'HK',
  'ksa, sau': 'SA',
  'north america': 'US CA MX',
  dach: 'DE AT CH',
  benelux: 'BE NL LU',
  nordics: 'DK FI IS NO SE',
  anz: 'AU NZ',
  uki: 'GB IE',
  'eu, european union': 'AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK',
};

/** The alpha-3 codes of the larger advertising markets, each followed by its alpha-2 code. */
const ALPHA_3 = `ARG AR AUS AU AUT AT BEL BE BRA BR CAN CA CHE CH CHL CL CHN CN COL CO DEU DE DNK DK EGY EG ESP ES FIN FI
  FRA FR GRC GR HUN HU IDN ID IND IN IRL IE ISR IL ITA IT JPN JP MEX MX MYS MY NGA NG NOR NO NZL NZ PER PE PHL PH POL PL
  PRT PT ROU RO SGP SG SWE SE THA TH TWN TW UKR UA VNM VN ZAF ZA`;

/** Regions that `Intl` names and that are not countries. */
const NOT_COUNTRIES = /^(EU|EZ|UN|QO|XA|XB|ZZ)$/;

let known: Map<string, readonly string[]> | undefined;

/** The ISO codes for a code, a name or a subdivision such as `US-NY`. Undefined when it is none of them. */
export function countryCodes(text: string): readonly string[] | undefined {
  known ??= countryTable();
  return known.get(key(text)) ?? known.get(key(/^([A-Z]{2})-[A-Z\d]{1,3}$/.exec(text)?.[1] ?? '-'));
}

function countryTable(): Map<string, readonly string[]> {
  const table = new Map<string, readonly string[]>();
  const names = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });
  const letters = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'.split('');
  for (const code of letters.flatMap((first) => letters.map((second) => first + second))) {
    const name = names.of(code);
    // A withdrawn code, such as DD, is named after its successor.
    if (!name || NOT_COUNTRIES.test(code) || new Intl.Locale(`und-${code}`).region !== code) continue;
    table.set(key(code), [code]).set(key(name), [code]);
  }
  for (const [, long = '', short = ''] of ALPHA_3.matchAll(/(\w{3}) (\w\w)/g)) table.set(key(long), [short]);
  for (const [spellings, codes] of Object.entries(OTHER_NAMES)) {
    for (const spelling of spellings.split(',')) table.set(key(spelling), codes.match(/\w+/g) ?? []);
  }
  return table;
}

function key(text: string): string {
  return text
    .normalize('NFD')
    .toLowerCase()
    .replace(/^the |\band\b|[^a-z]/g, '');
}
