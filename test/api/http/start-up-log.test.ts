import { expect, test } from 'vitest';
import { startService } from '../../support/service.js';

test('the start-up log says what each agent lacks, and how to get a model only once', async () => {
  const service = await startService({
    files: {
      'agents/lead.json': { system_prompt: 'Delegate.', tools: ['websearch'], subagents: ['aide'] },
      'agents/aide.json': { system_prompt: 'Help.' },
    },
  });
  expect(service.log()).toContain(
    '"Agent lead is not ready: websearch: Missing TAVILY_API_KEY environment variable; no usable model; subagent aide: no usable model"',
  );
  expect(service.log().match(/Set OPENAI_API_KEY/g)).toHaveLength(1);
});
