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

/** ISO 3166-1 alpha-3 codes, each with its alpha-2 code. AND is left out as a word, and NAM as often North America. */
const ALPHA_3 = `ABW AW AFG AF AGO AO AIA AI ALA AX ALB AL ARE AE ARG AR ARM AM ASM AS ATA AQ ATF TF ATG AG AUS AU
  AUT AT AZE AZ BDI BI BEL BE BEN BJ BES BQ BFA BF BGD BD BGR BG BHR BH BHS BS BIH BA BLM BL BLR BY BLZ BZ BMU BM
  BOL BO BRA BR BRB BB BRN BN BTN BT BVT BV BWA BW CAF CF CAN CA CCK CC CHE CH CHL CL CHN CN CIV CI CMR CM COD CD
  COG CG COK CK COL CO COM KM CPV CV CRI CR CUB CU CUW CW CXR CX CYM KY CYP CY CZE CZ DEU DE DJI DJ DMA DM DNK DK
  DOM DO DZA DZ ECU EC EGY EG ERI ER ESH EH ESP ES EST EE ETH ET FIN FI FJI FJ FLK FK FRA FR FRO FO FSM FM GAB GA
  GBR GB GEO GE GGY GG GHA GH GIB GI GIN GN GLP GP GMB GM GNB GW GNQ GQ GRC GR GRD GD GRL GL GTM GT GUF GF GUM GU
  GUY GY HKG HK HMD HM HND HN HRV HR HTI HT HUN HU IDN ID IMN IM IND IN IOT IO IRL IE IRN IR IRQ IQ ISL IS ISR IL
  ITA IT JAM JM JEY JE JOR JO JPN JP KAZ KZ KEN KE KGZ KG KHM KH KIR KI KNA KN KOR KR KWT KW LAO LA LBN LB LBR LR
  LBY LY LCA LC LIE LI LKA LK LSO LS LTU LT LUX LU LVA LV MAC MO MAF MF MAR MA MCO MC MDA MD MDG MG MDV MV MEX MX
  MHL MH MKD MK MLI ML MLT MT MMR MM MNE ME MNG MN MNP MP MOZ MZ MRT MR MSR MS MTQ MQ MUS MU MWI MW MYS MY MYT YT
  NCL NC NER NE NFK NF NGA NG NIC NI NIU NU NLD NL NOR NO NPL NP NRU NR NZL NZ OMN OM PAK PK PAN PA PCN PN PER PE
  PHL PH PLW PW PNG PG POL PL PRI PR PRK KP PRT PT PRY PY PSE PS PYF PF QAT QA REU RE ROU RO RUS RU RWA RW SAU SA
  SDN SD SEN SN SGP SG SGS GS SHN SH SJM SJ SLB SB SLE SL SLV SV SMR SM SOM SO SPM PM SRB RS SSD SS STP ST SUR SR
  SVK SK SVN SI SWE SE SWZ SZ SXM SX SYC SC SYR SY TCA TC TCD TD TGO TG THA TH TJK TJ TKL TK TKM TM TLS TL TON TO
  TTO TT TUN TN TUR TR TUV TV TWN TW TZA TZ UGA UG UKR UA UMI UM URY UY USA US UZB UZ VAT VA VCT VC VEN VE VGB VG
  VIR VI VNM VN VUT VU WLF WF WSM WS YEM YE ZAF ZA ZMB ZM ZWE ZW`;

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
    .normalize('NFKD')
    .toLowerCase()
    .replace(/^the |\band\b|[^a-z]/g, '');
}
