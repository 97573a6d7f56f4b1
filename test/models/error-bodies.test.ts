import { expect, test } from 'vitest';
import { httpFailure, reportedFailure } from '../../src/models/providers/failure.js';
import { failureOf, setUp } from './harness.js';

const coded = (code: string, message = 'No.') => ({ error: { message, code } });
const said = (message: string) => ({ error: { message } });
const viaOpenRouter = (code: number, raw: unknown) => ({
  error: { code, message: 'Provider returned error', metadata: { raw: JSON.stringify(raw), provider_name: 'X' } },
});
const read = (status: number, body: unknown) => httpFailure(status, {}, JSON.stringify(body));
/** A wait this long is not retried. */
const headers = { 'retry-after': '60' };

test.each([
  ['credit', 429, coded('credit_balance_exhausted')],
  ['credit', 429, coded('project_spend_limit_exceeded')],
  ['credit', 429, { error: { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } } }],
  ['credit', 400, said('Your credit balance is too low to access the Anthropic API.')],
  ['credit', 400, { error: { message: 'Over.', type: 'budget_exceeded', code: '400' } }],
  ['credit', 403, { code: 'Denied', error: 'Your team has either used all available credits or reached its limit.' }],
  ['credit', 429, viaOpenRouter(429, coded('insufficient_quota'))],
  ['rate_limit', 429, coded('rate_limit_exceeded', 'Raise your credit balance to reach the next tier.')],
  [
    'rate_limit',
    429,
    [{ error: { code: 429, message: 'You exceeded your current quota, check your billing details.' } }],
  ],
  ['rate_limit', 429, said('Too many input tokens, please wait before trying again.')],
  ['rate_limit', 498, coded('capacity_exceeded')],
  ['rate_limit', 402, { error: { message: 'Wait.', metadata: { limit_source: 'openrouter_in_flight_budget' } } }],
  ['refusal', 400, coded('content_filter')],
  ['refusal', 400, { error: { message: 'No.', innererror: { code: 'ResponsibleAIPolicyViolation' } } }],
  ['refusal', 403, { error: { code: 403, message: 'No.', metadata: { reasons: ['violence'], flagged_input: '...' } } }],
  ['refusal', 400, said('litellm.ContentPolicyViolationError: AzureException')],
  ['bad_output', 400, coded('tool_use_failed')],
  ['bad_output', 400, coded('json_validate_failed')],
  ['bad_output', 500, { error: 'error parsing tool call: raw=\'{"note":"context length, credit balance\'' }],
  ['key', 400, { error: { message: 'No.', details: [{ reason: 'API_KEY_INVALID' }] } }],
  ['key', 400, { code: 'Client specified an invalid argument', error: 'Incorrect API key provided: xa***' }],
  ['needs_responses', 404, said('This model is only supported in v1/responses and not in v1/chat/completions.')],
  [
    'needs_responses',
    400,
    coded('OperationNotSupported', 'The chatCompletion operation does not work with the specified model'),
  ],
  ['unknown_model', 400, said('openai/gpt-9 is not a valid model ID')],
  ['unknown_model', 400, coded('model_decommissioned')],
  ['request', 400, said("Invalid 'tools': array too long. Expected at most 128.")],
  ['request', 400, said("Invalid schema for function 'rotate': 'API key' is not of type 'object'")],
  ['request', 400, said('litellm.BadRequestError: No. context_window_fallbacks=None')],
  ['server', 503, said('Loading model')],
])('reads as %s a %d with %j', (reason, status, body) => {
  expect(read(status, body).reason).toBe(reason);
});

test.each([
  [8192, said("This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.")],
  [
    272_000,
    said('Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300000 tokens.'),
  ],
  [200_000, viaOpenRouter(400, said('prompt is too long: 213462 tokens > 200000 maximum'))],
  [200_000, said('input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease input length')],
  [1_048_575, said('The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).')],
  [131_072, { error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens." }],
  [32_768, { message: 'Prompt contains 40000 tokens, too large for model with 32768 maximum context length' }],
  [4096, { error: { message: 'No room.', type: 'exceed_context_size_error', n_prompt_tokens: 5000, n_ctx: 4096 } }],
  [4096, said('The decoder prompt (length 5000) is longer than the maximum model length of 4096.')],
  [4096, { error: "input length (5000 tokens) exceeds the model's maximum context length (4096 tokens)" }],
  [4096, said("The input (5000 tokens) is longer than the model's context length (4096 tokens).")],
  [undefined, coded('context_length_exceeded', 'Please reduce the length of the messages or completion.')],
  [undefined, said('Input is too long for requested model.')],
])('reads an overflow, and a window of %s, in %j', (contextTokens, body) => {
  expect(read(400, body)).toMatchObject({ reason: 'overflow', contextTokens });
});

test.each([
  [{ error: { type: 'overloaded_error', message: 'Overloaded' } }, { reason: 'server', isOutage: true }],
  [{ error: { code: '429', message: 'Try again in 250ms.' } }, { reason: 'rate_limit', retryAfterMs: 250 }],
  [
    { type: 'error', code: 'bio_policy', message: 'No.' },
    { reason: 'refusal', isOutage: false },
  ],
  [{ error: { code: 'invalid_image', message: 'No.' } }, { reason: 'request', status: 400 }],
  [
    { error: 'busy', status: 503 },
    { reason: 'server', status: 503 },
  ],
])('reads %j in a stream', (event, expected) => {
  expect(reportedFailure(event)).toMatchObject(expected);
});

test.each([
  [viaOpenRouter(400, said('THE CAUSE')), 'Provider returned error: THE CAUSE'],
  [
    { error: { message: 'Provider returned error', metadata: { raw: 'THE CAUSE' } } },
    'Provider returned error: THE CAUSE',
  ],
  [
    { message: { detail: [{ loc: ['body', 'seed'], msg: 'Extra inputs are not permitted' }] } },
    'body.seed: Extra inputs are not permitted',
  ],
  [{ detail: 'THE CAUSE' }, 'THE CAUSE'],
])('shows the cause that %j holds', (body, text) => {
  expect(read(400, body).message).toBe(text);
});

test.each([
  'error: {"code":500,"message":"THE CAUSE","type":"server_error"}\n\ndata: [DONE]\n\n',
  'event: error\ndata: {"message":"THE CAUSE"}\n\ndata: [DONE]\n\n',
  'data: {"object":"error","message":"THE CAUSE","code":400}\n\ndata: [DONE]\n\n',
  'data: {"choices":[{"delta":{},"finish_reason":"error","error":{"code":502,"message":"THE CAUSE"}}]}\n\n',
  '{"error":{"message":"THE CAUSE"}}',
])('fails a stream that has text and then %j', async (end) => {
  const chunks = ['data: {"choices":[{"delta":{"content":"Half"}}]}\n\n', end.slice(0, 9), end.slice(9)];
  const { ask } = await setUp('openai', [{ raw: { type: 'text/event-stream', chunks } }], { stream: true });
  expect((await failureOf(ask())).details.providerText).toBe('THE CAUSE');
});

test.each([
  [503, said('Down.'), { transient: true, requestAtFault: false, retryAfterSeconds: 60 }],
  [408, said('Slow.'), { transient: true }],
  [429, said('Slow down.'), { transient: true }],
  [429, coded('insufficient_quota'), { transient: false, requestAtFault: false }],
  [409, said('Busy.'), { transient: false }],
  [401, said('No.'), { transient: false, requestAtFault: false }],
  [400, coded('tool_use_failed'), { transient: false, requestAtFault: false }],
  [400, said('Bad.'), { transient: false, requestAtFault: true }],
])('tells a run whether to wait or fall back after a %d with %j', async (status, body, details) => {
  const { ask } = await setUp('openai', [{ fail: { status, body, headers } }]);
  expect((await failureOf(ask())).details).toMatchObject(details);
});

test("ends with a refusal, and the provider's reason, when a content filter blocks the prompt", async () => {
  const body = coded('content_filter', 'THE CAUSE');
  const { ask, requests } = await setUp('openai', [{ fail: { status: 400, body } }]);
  expect(await ask()).toMatchObject({ finish: 'refusal', warnings: [expect.stringContaining('THE CAUSE')] });
  expect(requests).toHaveLength(1);
});

test('reports the tokens of a reply that failed halfway', async () => {
  const event = { error: { code: 400, message: 'No.' }, usage: { prompt_tokens: 9, completion_tokens: 4 } };
  const raw = { type: 'text/event-stream', chunks: [`data: ${JSON.stringify(event)}\n\n`] };
  const { ask } = await setUp('openai', [{ raw }], { stream: true });
  const discarded: object[] = [];
  await failureOf(ask({ onDiscarded: ({ usage }) => discarded.push(usage) }));
  expect(discarded).toEqual([{ input_tokens: 9, output_tokens: 4 }]);
});

test('asks again when the server could not parse the call that its model wrote', async () => {
  const { ask } = await setUp('openai', [{ fail: { status: 400, body: coded('tool_use_failed') } }, { text: 'ok' }]);
  expect((await ask()).text).toBe('ok');
});
