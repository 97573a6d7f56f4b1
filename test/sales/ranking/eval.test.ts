import { expect, test } from 'vitest';
import { ndcg } from '../../../src/sales/ranking/evaluate.js';
import { cli } from '../../cli/cli.js';
import { fakeOpenAI } from '../../support/fake-openai.js';
import { type Files, workspace } from '../../support/workspace.js';

const BRIEFS = [
  { tenant: 'shop', brief: 'golf', grades: { golf: 3 } },
  { tenant: 'shop', brief: 'cooking', grades: { food: 3 } },
];

function run(args: string[], files: Files, env = {}) {
  const cwd = workspace({ 'agents/tenants/shop/products.csv': 'product_id,name\ngolf,Golf\nfood,Recipes\n', ...files });
  return cli(cwd, args, env);
}

test('gain is the grade, an ungraded product has none, and only the first ten count', () => {
  const grades = new Map(Object.entries({ a: 3, b: 1 }));
  expect(ndcg(['a', 'b'], grades)).toBe(1);
  expect(ndcg(['b', 'x', 'a'], grades)).toBeCloseTo((1 + 3 / 2) / (3 + 1 / Math.log2(3)));
  expect(ndcg([...Array(10).fill('x'), 'a'], grades)).toBe(0);
});

test('prints the mean of each ranker, and warns about unusable labels', async () => {
  const doubtful = { tenant: 'shop', brief: 'golf', grades: { typo: 0 } };
  const { stdout, stderr } = await run(['eval', 'briefs.json'], { 'briefs.json': [...BRIEFS, doubtful] });
  expect(stdout).toBe('ranker   nDCG@10\nbm25     0.500    2 briefs\nbuiltin  1.000    2 briefs\n');
  expect(stderr).toMatch(/Entry 3 grades 'typo'[^]*Entry 3 has no grade above 0/);
});

test("scores the tenant's model too, and never its fallback", async () => {
  let text = '["golf"]';
  const model = await fakeOpenAI(() => ({ text }));
  const files = { 'briefs.json': BRIEFS, 'agents/tenants/shop/tenant.json': { model: 'openai:judge', fallback: true } };
  const evaluate = async () =>
    JSON.parse((await run(['eval', 'briefs.json', '--json'], files, { OPENAI_BASE_URL: model.url })).stdout);
  expect((await evaluate()).rankers[2]).toEqual({ ranker: 'model', briefs: 2, ndcg_at_10: 0.5 });
  text = 'nonsense';
  expect((await evaluate()).error.type).toBe('ai_request_error');
});

test.each([
  ['[{', 'briefs.json:1:'],
  [[{ tenant: 'shop', brief: 'golf', grades: { golf: 'high' } }], "Entry 1: the grade of 'golf'"],
  [[{ ...BRIEFS[0], tenant: 'other' }], "Tenant 'other' not found"],
])('refuses %j with the cause', async (content, message) => {
  const result = await run(['eval', 'briefs.json'], { 'briefs.json': content });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
