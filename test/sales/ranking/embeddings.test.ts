import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { workspace } from '../../support/workspace.js';
import { product, tenant, testRanker, testRankers } from './fixtures.js';

const PRODUCTS = [product('golf', 'Golf'), product('stones', 'Bonspiel'), product('bets', 'Bonspiel betting')];
const SETTINGS = { embedding_model: 'openai:embedder' };

/** An embedding endpoint to which "curling" and "bonspiel" mean the same. */
async function fakeEmbedder() {
  const state = { texts: [] as string[], refuse: (_input: string[]) => false };
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    if (state.refuse(input)) return void response.writeHead(400).end('{}');
    state.texts.push(...input);
    const data = input.map((text) => ({ embedding: /curling|bonspiel/i.test(text) ? [0.9, 0.1] : [0.1, 0.9] }));
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return Object.assign(state, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` });
}

test('finds a product that shares no word with the brief, keeps word matches, and applies exclusions', async () => {
  const embedder = await fakeEmbedder();
  const { rank, ids } = await testRanker(PRODUCTS, SETTINGS, testRankers(embedder));
  expect(embedder.texts).toEqual([]);
  expect(await rank('curling, no gambling')).toMatchObject({
    ranker: 'builtin',
    ranked: [{ product: { id: 'stones' }, reason: 'Is close in meaning to the brief.' }],
  });
  expect(embedder.texts[0]).toBe('curling');
  expect(await ids('curling and golf')).toContain('golf');
});

test('a brief in another language is embedded as written, and requirements still hold', async () => {
  const embedder = await fakeEmbedder();
  const { ids } = await testRanker(PRODUCTS, SETTINGS, testRankers(embedder));
  expect(await ids('Werbung für die Fans von Curling')).toContain('stones');
  expect(embedder.texts[0]).toBe('Werbung für die Fans von Curling');
  expect(await ids('curling. Must be guaranteed')).toEqual([]);
});

test('after a restart and an edit, only the changed product is embedded', async () => {
  const embedder = await fakeEmbedder();
  const dataDir = workspace();
  await (await testRanker(PRODUCTS, SETTINGS, testRankers({ ...embedder, dataDir }))).ids('curling');
  embedder.texts.length = 0;
  const edited = [product('new', 'Tennis'), ...PRODUCTS.slice(1)];
  const { ids } = await testRanker(edited, SETTINGS, testRankers({ ...embedder, dataDir }));
  expect(await ids('curling')).toEqual(['stones', 'bets']);
  expect(embedder.texts).toEqual(['curling', 'Package. Tennis']);
});

test('a corrupt cache is rebuilt', async () => {
  const embedder = await fakeEmbedder();
  const dataDir = workspace();
  await (await testRanker(PRODUCTS, SETTINGS, testRankers({ ...embedder, dataDir }))).ids('curling');
  const [file] = readdirSync(join(dataDir, 'vectors'));
  writeFileSync(join(dataDir, 'vectors', file!), 'damaged');
  const { ids } = await testRanker(PRODUCTS, SETTINGS, testRankers({ ...embedder, dataDir }));
  expect(await ids('curling')).toEqual(['stones', 'bets']);
});

test('a failure midway fails the request, and the next one embeds only the remaining products', async () => {
  const embedder = await fakeEmbedder();
  const many = Array.from({ length: 70 }, (_, at) => product(`p${at}`, `Item ${at}`));
  const { ids } = await testRanker([...many, ...PRODUCTS], SETTINGS, testRankers(embedder));
  embedder.refuse = (input) => input.includes('Package. Golf');
  await expect(ids('curling')).rejects.toMatchObject({ type: 'ai_request_error' });
  embedder.refuse = () => false;
  expect(await ids('curling')).toEqual(['stones', 'bets']);
  expect(embedder.texts.filter((text) => text.startsWith('Package'))).toHaveLength(73);
});

test('with fallback, a failing embedding model returns the word-based ranking, marked as a fallback', async () => {
  const embedder = await fakeEmbedder();
  embedder.refuse = () => true;
  const { rank } = await testRanker(PRODUCTS, { ...SETTINGS, fallback: true }, testRankers(embedder));
  expect(await rank('bonspiel')).toMatchObject({ ranker: 'builtin; fallback', ranked: { length: 2 } });
});

test('a local model without its package says how to install it', async () => {
  const settings = { embedding_model: 'local:Xenova/all-MiniLM-L6-v2' };
  const advice = expect.stringContaining('npm install @huggingface/transformers');
  expect(testRankers().problems(tenant(settings))).toEqual([advice]);
  const { rank } = await testRanker(PRODUCTS, settings);
  await expect(rank('golf')).rejects.toMatchObject({ type: 'ai_config_error', message: advice });
});
