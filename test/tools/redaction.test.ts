import { expect, test } from 'vitest';
import { Secrets } from '../../src/telemetry/secrets.js';
import { agentFile, startChatService } from '../support/chat-service.js';
import { startService } from '../support/service.js';
import { httpMock } from './servers/http.js';
import { SECRET } from './support.js';

function knowing(secret: string) {
  const secrets = new Secrets();
  secrets.add(secret);
  return secrets;
}

test.each([
  ['postgres', 'Install postgresql, and open postgres://postgres:postgres@db/app'],
  ['ollama', 'Run ollama serve with API_KEY=ollama'],
  ['lm-studio', 'Start lm-studio'],
  ['sunshine', 'Tomorrow brings sunshine.'],
  ['482913', 'Order 1748291355'],
])('the secret %s leaves "%s" as it is in a result', (secret, text) => {
  expect(knowing(secret).redactContent(text)).toBe(text);
});

test.each([
  ['sunshine', 'DB_PASSWORD=sunshine'],
  ['sunshine', '{"apiKey": "sunshine"}'],
  ['sunshine', 'mysql://app:sunshine@db'],
  ['sunshine', 'Authorization: Bearer sunshine'],
  ['sunshine', 'The password is `sunshine`.'],
  ['sunshine', '<password>sunshine</password>'],
  ['sunshine', 'PASSWORD      :      sunshine'],
  ['sunshine', '| **Password** | sunshine |'],
  ['sunshine', "'password' => 'sunshine'"],
  ['sunshine', 'mysql -u app -psunshine'],
  ['sunshine', 'machine db login app password sunshine'],
  ['482913', 'The code is 482913.'],
  ['correcthorse', 'xcorrecthorsex'],
])('the secret %s is redacted from "%s" in a result', (secret, text) => {
  expect(knowing(secret).redactContent(text)).toBe(text.replace(secret, '[redacted]'));
});

test('a log hides a word that is a secret everywhere, and a stock value where it is the credential', () => {
  expect(knowing('sunshine').redact('sunshine was refused')).toBe('[redacted] was refused');
  expect(knowing('postgres').redact('postgres://postgres:postgres@db')).toBe('postgres://postgres:[redacted]@db');
});

test('the marker is never written over a secret, and the same word in ordinary text is', async () => {
  const tools = [
    { name: 'recall', annotations: { readOnlyHint: true } },
    { name: 'echo', annotations: { readOnlyHint: true } },
    { name: 'remember' },
  ];
  const mock = await httpMock({ tools });
  const call = (name: string, args: object) => () => ({ calls: [{ name: `files_${name}`, args }] });
  const env = { TOOL_TOKEN: SECRET };
  const first = await startChatService(
    {
      env,
      files: {
        'agents/mcp_servers.json': { servers: { files: { url: mock.url, auth_token: '${TOOL_TOKEN}' } } },
        'agents/editor.json': agentFile({ tools: ['files'] }),
        'agents/boss.json': agentFile({ tools: ['files'], subagents: ['editor'] }),
      },
    },
    {
      'read env': call('echo', { text: `PORT=1\nTOKEN=${SECRET}` }),
      'read memo': call('echo', { text: 'The witness, [redacted], said so.' }),
      'write env': call('remember', { value: 'PORT=2\nTOKEN=[redacted]' }),
      'write json': call('remember', { value: { apiToken: '[redacted]' } }),
      'write memo': call('remember', { value: 'A witness, [redacted], agreed.' }),
      search: call('echo', { text: 'TOKEN=[redacted]' }),
      delegate: () => ({ calls: [{ name: 'subagent_editor', args: { message: 'write env' } }] }),
    },
  );
  const run = async (service: Pick<typeof first, 'post'>, message: string, thread_id?: string, agent = 'editor') =>
    (await service.post(`/agents/${agent}/run`, { message, thread_id })).body;
  const statuses = ({ tool_calls }: any) => tool_calls.map(({ status }: any) => status).join();

  expect(statuses(await run(first, 'write env then read memo then write env'))).toBe('ok,ok,ok');
  const refused = await run(first, 'read env then write env then write json then search', 't');
  expect(statuses(refused)).toBe('ok,error,error,ok');
  expect(refused.tool_calls[1].result).toMatch(/not sent.*stands for a secret/);
  expect((await run(first, 'read env then delegate', undefined, 'boss')).message).toContain('stands for a secret');
  await first.stop();

  const second = await startService({ dir: first.dir, env: { ...env, OPENAI_BASE_URL: first.model.url } });
  expect(statuses(await run(second, 'write env then read memo then write memo', 't'))).toBe('error,ok,ok');
  expect(mock.seen('remember')).toHaveLength(3);
});
