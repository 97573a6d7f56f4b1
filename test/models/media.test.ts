import { expect, test } from 'vitest';
import type { MediaPart, Message } from '../../src/models/messages.js';
import type { Turn } from '../support/fake-provider.js';
import { ALL, answered, type Api, setUp, tool, user } from './harness.js';

const tools = [tool('s/t')];
const CALL = { calls: [{ name: 's_t' }] };
const png = (name: string): MediaPart => ({ type: 'image', mime_type: 'image/png', data: `iVBORw0KGgoA${name}` });
const namesIn = (body: object) => [...JSON.stringify(body).matchAll(/iVBORw0KGgoA(\w+)/g)].map(([, name]) => name!);
const refusal = (message: string) => ({ fail: { status: 400, message } });

/** Plays a tool loop whose results hold these images, and returns the images of each request. */
async function play(api: Api, turns: string[][], respond: (names: string[]) => Turn) {
  const fake = await setUp(api, (body) => respond(namesIn(body)));
  const messages: Message[] = [user('Go')];
  for (const names of [...turns, []])
    messages.push(...answered(await fake.ask({ tools, messages }), names.map(png)).slice(1));
  return { ...fake, messages, sent: fake.requests.slice(1).map((body) => namesIn(body).join(' ')) };
}

const refuseBad = (names: string[]) =>
  names.some((name) => name.startsWith('bad')) ? refusal('Invalid image data') : CALL;

test.each(ALL)('%s is sent a bad image once, and still sees the earlier and later ones', async (api) => {
  const { sent, lastSent } = await play(api, [['a'], ['bad'], ['b']], refuseBad);
  expect(sent).toEqual(['a', 'a bad', 'a', 'a b']);
  expect(lastSent()).toContain('[image: image/png] (not shown');
});

test('finds the bad images among the good ones of the same turn', async () => {
  const { sent } = await play('openai', [['bad1', 'a', 'bad2', 'b'], ['c']], refuseBad);
  expect(sent.slice(-2)).toEqual(['a b', 'a b c']);
});

test('leaves out the image that an error points at, without guessing', async () => {
  const { sent } = await play('anthropic', [['a', 'bad', 'b', 'c']], (names) =>
    names.includes('bad') ? refusal('messages.2.content.0.tool_result.content.2.image.source.base64: too large') : CALL,
  );
  expect(sent).toEqual(['a bad b c', 'a b c']);
});

test('keeps the newest images for a server that takes only a few', async () => {
  const { sent } = await play('openai', [['a', 'b'], ['c']], (names) =>
    names.length > 2 ? refusal('At most 2 image(s) may be provided in one prompt') : CALL,
  );
  expect(sent).toEqual(['a b', 'a b c', 'c']);
});

test('does not search for a bad image when the model takes none, and shows them to another model', async () => {
  let isOther = false;
  const { sent, ask, target, messages, lastSent } = await play('openai', [['a', 'b', 'c']], (names) =>
    names.length === 3 && !isOther ? refusal('This model does not support image input') : CALL,
  );
  expect(sent).toEqual(['a b c', '']);
  isOther = true;
  await ask({ tools, messages }, { ...target, id: 'openai:other', name: 'other' });
  expect(lastSent()).toContain(png('a').data);
});

test('finds an old image that a new model refuses', async () => {
  const { messages } = await play('openai', [['a'], ['bad'], ['b']], () => CALL);
  const { ask, requests } = await setUp('gemini', (body) => refuseBad(namesIn(body)));
  await ask({ tools, messages });
  expect(namesIn(requests.at(-1))).toEqual(['a', 'b']);
});

test('sends an image as the type that its bytes have', async () => {
  const { ask, lastSent, refusals } = await setUp('anthropic', [CALL]);
  await ask({ tools, messages: answered(await ask({ tools }), [{ ...png(''), data: '/9j/4AAQ' }]) });
  expect(lastSent()).toContain('"media_type":"image/jpeg"');
  expect(refusals).toEqual([]);
});
