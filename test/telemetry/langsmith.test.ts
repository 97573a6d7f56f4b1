import { awaitAllCallbacks } from '@langchain/core/callbacks/promises';
import { expect, test, vi } from 'vitest';
import { ADD, startChatService } from '../support/chat-service.js';
import { otlpReceiver } from './otlp-receiver.js';

test("LangChain's tracing variables make the service send and print nothing", async () => {
  const receiver = await otlpReceiver();
  const printed = vi.spyOn(console, 'log').mockReturnValue();
  const service = await startChatService();
  vi.stubEnv('LANGSMITH_ENDPOINT', receiver.url);
  vi.stubEnv('LANGCHAIN_CALLBACKS_BACKGROUND', 'false');
  for (const name of ['LANGSMITH_TRACING', 'LANGCHAIN_TRACING_V2', 'LANGCHAIN_VERBOSE']) vi.stubEnv(name, 'true');

  expect((await service.post('/agents/helper/run', { message: ADD })).body.message).toBe('The tool said 5');
  expect((await service.post('/agents/helper/run', { message: 'fail' })).status).toBe(502);
  await awaitAllCallbacks();
  expect(receiver.requests).toEqual([]);
  expect(printed).not.toHaveBeenCalled();
});
