import type { CHANNELS } from '../../schemas/sales.js';

/** AdCP's channels and their aliases, in lower case without punctuation. */
const CHANNEL_ALIASES: Record<(typeof CHANNELS)[number], string> = {
  display: 'banner banners web native richmedia mobileweb webdisplay',
  olv: 'video onlinevideo digitalvideo preroll instream outstream',
  social: 'socialmedia',
  search: 'paidsearch',
  ctv: 'connectedtv ott streamingtv ctvott',
  linear_tv: 'linear tv television broadcast broadcasttv cable',
  radio: '',
  streaming_audio: 'audio digitalaudio musicstreaming',
  podcast: 'podcasts',
  dooh: 'digitaloutofhome',
  ooh: 'outofhome outdoor',
  print: '',
  cinema: '',
  email: 'newsletter newsletters',
  gaming: 'games ingame',
  retail_media: 'retail',
  influencer: 'creator',
  affiliate: '',
  product_placement: '',
  sponsored_intelligence: '',
};

const BY_NAME = new Map(
  Object.entries(CHANNEL_ALIASES).flatMap(([channel, names]) =>
    [lookupKey(channel), ...(names.match(/\w+/g) ?? [])].map((name) => [name, channel]),
  ),
);

/** Returns the AdCP channel for a name or an alias. */
export function channelNamed(text: string): string | undefined {
  return BY_NAME.get(lookupKey(text));
}

/** Reduces a heading or a name to lower-case letters and digits. */
export function lookupKey(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Aliases besides ISO 3166-1 alpha-2 codes and English names. An empty value means no restriction. */
const COUNTRY_ALIASES = {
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

/** Returns the ISO codes for a code, a name or a subdivision such as `US-NY`, or undefined for anything else. */
export function countryCodes(text: string): readonly string[] | undefined {
  known ??= countryTable();
  return known.get(countryKey(text)) ?? known.get(countryKey(/^([A-Z]{2})-[A-Z\d]{1,3}$/.exec(text)?.[1] ?? '-'));
}

function countryTable(): Map<string, readonly string[]> {
  const table = new Map<string, readonly string[]>();
  const names = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });
  const letters = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'.split('');
  for (const code of letters.flatMap((first) => letters.map((second) => first + second))) {
    const name = names.of(code);
    // A withdrawn code, such as DD, is named after its successor.
    if (!name || NOT_COUNTRIES.test(code) || new Intl.Locale(`und-${code}`).region !== code) continue;
    table.set(countryKey(code), [code]).set(countryKey(name), [code]);
  }
  for (const [, long = '', short = ''] of ALPHA_3.matchAll(/(\w{3}) (\w\w)/g)) table.set(countryKey(long), [short]);
  for (const [spellings, codes] of Object.entries(COUNTRY_ALIASES)) {
    for (const spelling of spellings.split(',')) table.set(countryKey(spelling), codes.match(/\w+/g) ?? []);
  }
  return table;
}

function countryKey(text: string): string {
  return text
    .normalize('NFD')
    .toLowerCase()
    .replace(/^the |\band\b|[^a-z]/g, '');
}
