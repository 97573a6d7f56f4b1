import type { CHANNELS } from '../../schemas/sales.js';

/** AdCP's channels, each with what sheets also call it, in lower case without punctuation. */
const OTHER_NAMES: Record<(typeof CHANNELS)[number], string> = {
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
  Object.entries(OTHER_NAMES).flatMap(([channel, names]) =>
    [key(channel), ...(names.match(/\w+/g) ?? [])].map((name) => [name, channel]),
  ),
);

export function channelNamed(text: string): string | undefined {
  return BY_NAME.get(key(text));
}

function key(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
