import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/models/messages.js';
import { withDefaults } from '../../../src/tools/arguments.js';
import { readRequest, RefusedRequest } from '../../../src/tools/mcp/elicitation.js';
import type { Ask, CallOutcome } from '../../../src/tools/tool.js';
import { askingServer, form, link } from '../servers/asking.js';
import { askJson, call, remote, SECRET, startPool } from '../support.js';

const errorOf = (outcome: CallOutcome) =>
  outcome.kind === 'result' && outcome.isError ? textOf(outcome.parts) : outcome;
const answerAs =
  (name: string): Ask =>
  async () => ({ action: 'accept', content: { name } });

/** A person who has been asked, and answers when told to. */
function slowPerson(name: string) {
  const person = { isAsked: false, answer: () => {} };
  const ask: Ask = (request, options) => {
    person.isAsked = true;
    return new Promise((resolve) => (person.answer = () => resolve(answerAs(name)(request, options))));
  };
  return Object.assign(person, { ask });
}

test('without the key, the capability is not declared and a request is refused', async () => {
  const { lease } = startPool();
  const [old, modern] = await Promise.all([askingServer('2025'), askingServer('2026')]);
  const args = { rounds: [{ who: form('Who?') }] };
  expect(await askJson(await lease(remote(old.url)), 'book', args, { ask: answerAs('Ann') })).toEqual([
    { who: 'Method not found' },
  ]);
  expect(errorOf(await call(await lease(remote(modern.url)), 'book', args))).toContain("needs 'elicitation: true'");
  expect(JSON.stringify([old.received, modern.received])).not.toContain('"elicitation"');
});

test('what a 2026 server asks is bounded and redacted, and anything else is refused with its cause', async () => {
  const server = await askingServer('2026');
  const lease = await startPool().lease(remote(server.url, {}, { elicitation: true }));
  const send = (round: object, more = {}, options = {}) => call(lease, 'book', { rounds: [round], ...more }, options);
  const leaky = { type: 'object', properties: { key: { type: 'string', default: SECRET } } };
  const asked: any = await send({
    a: form(SECRET + 'x'.repeat(20_000), leaky),
    b: link(`https://pay.example/${SECRET}`),
  });
  expect(asked.kind).toBe('needs_input');
  expect(JSON.stringify(asked)).not.toContain(SECRET);
  expect(asked.requests[0].message.length).toBeLessThan(10_100);
  expect(withDefaults(asked.requests[0].schema, {})).toEqual({});

  const a = form('Who?');
  const resume = (action: string, round: number) => ({
    resume: { state: '[]', round, answers: [{ key: 'a', message: 'Who?', action }] },
  });
  const refusals: [string, ...Parameters<typeof send>][] = [
    ['sampling/createMessage', { a: { method: 'sampling/createMessage', params: {} } }],
    ['roots/list', { a, b: { method: 'roots/list' } }],
    ['not an http or https', { a: link('javascript:alert(1)') }],
    ['user name', { a: link('https://bank.example@pay.example/') }],
    ['URL is longer', { a: link(`https://pay.example/${'x'.repeat(8000)}`) }],
    ['does not describe an object', { a: form('Who?', { type: 'string' }) }],
    ['schema is longer', { a: form('Who?', { type: 'object', title: 'x'.repeat(32_000) }) }],
    ['more than 10 requests', Object.fromEntries(Array.from({ length: 11 }, (_, key) => [key, a]))],
    ['requestState is longer', { a }, { state: 'x'.repeat(256_001) }],
    ['requestState holds', { a }, { state: SECRET }],
    ['already asked 10 times', {}, { rounds: [{}, { a }] }, resume('accept', 10)],
    ['the user declined', {}, { rounds: [{}, { a }] }, resume('decline', 1)],
    ['nobody answered', {}, { rounds: [{}, { a }] }, resume('cancel', 1)],
  ];
  for (const [cause, ...args] of refusals) expect(errorOf(await send(...args))).toContain(cause);
});

test('any request is either read or refused', () => {
  const value = fc.oneof(fc.jsonValue(), fc.webUrl(), fc.constantFrom('url', 'form', { type: 'object' }));
  const params = fc.record({ mode: value, message: value, url: value, requestedSchema: value }, { requiredKeys: [] });
  const property = fc.property(fc.oneof(params, fc.jsonValue()), (given) => {
    try {
      const { url, schema } = readRequest({ method: 'elicitation/create', params: given }, (text) => text);
      return url === undefined ? schema?.type === 'object' : /^https?:\/\//.test(url);
    } catch (error) {
      return error instanceof RefusedRequest;
    }
  });
  expect(fc.check(property, { seed: 1, numRuns: 200 }).failed).toBe(false);
});

test('on a shared connection a question goes to the run whose stream it came on, and is refused if that is unknown', async () => {
  const server = await askingServer('2025');
  const { lease } = startPool();
  const definition = remote(server.url, {}, { elicitation: true, scope: 'shared', max_concurrency: 4 });
  const [ann, bob] = [await lease(definition, { run: 'a' }), await lease(definition, { caller: 'bob', run: 'b' })];
  await expect.poll(() => server.streams.size).toBe(1);
  const rounds = [{ who: form('Who?') }];
  const replyTo = async (held: typeof ann, args: object, ask?: Ask) =>
    (await askJson(held, 'book', args, { ask }))[0].who;
  expect(await server.ask([...server.streams.values()][0], form('Anyone?'))).toContain('no call is open');
  expect(await replyTo(bob, { rounds })).toContain('nobody is here');
  expect(await replyTo(bob, { rounds: [{ who: { method: 'roots/list' } }] })).toContain('only elicitation/create');
  const eleven = await askJson(bob, 'book', { rounds: Array(11).fill(rounds[0]) }, { ask: answerAs('Bob') });
  expect(eleven.at(-1).who).toContain('already asked 10 times');

  const [first, second] = [slowPerson('Ann'), slowPerson('Bob')];
  const waiting = replyTo(ann, { rounds, untied: true }, first.ask);
  await expect.poll(() => first.isAsked).toBe(true);
  expect(await replyTo(bob, { rounds, untied: true }, second.ask)).toContain('several runs');
  const alsoWaiting = replyTo(bob, { rounds }, second.ask);
  await expect.poll(() => second.isAsked).toBe(true);
  expect(await replyTo(bob, { rounds }, answerAs('Bob'))).toContain("half of the server's max_concurrency");
  first.answer();
  second.answer();
  expect([(await waiting).content, (await alsoWaiting).content]).toEqual([{ name: 'Ann' }, { name: 'Bob' }]);

  const connection = ann.connectionId();
  const leaving = new AbortController();
  const abandoned = call(ann, 'book', { hang: true }, { signal: leaving.signal });
  await expect.poll(() => server.calls().at(-1).arguments.hang).toBe(true);
  leaving.abort();
  await abandoned;
  expect(bob.connectionId()).not.toBe(connection);
});

test.each([
  ['2025', 2],
  ['2026', 1],
] as const)('with no scope, two runs at once use a %s server through %i connections', async (revision, count) => {
  const server = await askingServer(revision);
  const { lease, status } = startPool();
  const definition = remote(server.url, {}, { elicitation: true, scopeIsDefault: true });
  for (let round = 0; round < 2; round++) {
    const leases = await Promise.all(['a', 'b'].map((run) => lease(definition, { run })));
    expect(new Set(leases.map((each) => each.connectionId())).size).toBe(count);
    for (const each of leases) each.release();
  }
  expect(status().connections).toBe(count);
});
