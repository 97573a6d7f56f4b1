import { once } from 'node:events';
import { fakeOpenAI, type Turn } from './fake-openai.js';
import { type ServiceOptions, startService } from './service.js';

export const ADMIN_TOKEN = 'admin-token-for-the-tests';
export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
export const agentFile = (rest: object = {}) => ({ system_prompt: 'Be brief.', model: 'openai:fake', ...rest });

interface ChatServiceOptions extends ServiceOptions {
  /** Pass `spawnService` to run it as a process. */
  launch?: typeof startService;
}

const textOf = (content: any): string =>
  typeof content === 'string' ? content : content.map((part: any) => part.text ?? '').join('');

/**
 * Starts the service with two agents, `helper` and `gated`. Their model follows the commands in the user's message,
 * joined by ` then `: `call <tool> <json>`, `fail`, `hang`, or `hold` (until `release` is called). It echoes anything
 * else. `turns` adds more commands.
 */
export async function startChatService(
  { files, env, launch = startService }: ChatServiceOptions = {},
  turns: Record<string, () => Turn | Promise<Turn>> = {},
) {
  let waiting = 0;
  const releases = new EventTarget();
  const model = await fakeOpenAI(async ({ messages }, closed) => {
    const asked = messages.findLastIndex((m: any) => m.role === 'user' && typeof m.content === 'string');
    const results = messages.slice(asked).filter((m: any) => m.role === 'tool');
    const step: string | undefined = messages[asked].content.split(' then ')[results.length];
    if (step === undefined) return { text: `The tool said ${textOf(results.at(-1).content)}` };
    if (Object.hasOwn(turns, step)) return turns[step]!();
    if (step === 'fail') return { fail: { status: 400, message: 'out of ideas' } };
    if (step === 'hang' || step === 'hold') {
      waiting++;
      await Promise.race([once(closed, 'abort'), once(releases, step)]);
      waiting--;
    }
    const call = /^call (\S+) (.*)$/.exec(step);
    return call ? { calls: [{ name: call[1]!, args: call[2] }] } : { text: `You said ${step}` };
  });
  const service = await launch({
    files: {
      'agents/helper.json': agentFile({ description: 'Helps with sums.', tools: ['math'] }),
      'agents/gated.json': agentFile({ tools: ['math'], approval: ['math/add'] }),
      ...files,
    },
    env: { OPENAI_BASE_URL: model.url, ...env },
  });
  const admin = env?.ADMIN_TOKEN ? bearer(env.ADMIN_TOKEN) : {};
  return {
    ...service,
    model,
    /** How many model calls are hanging or held. */
    waiting: () => waiting,
    release: () => releases.dispatchEvent(new Event('hold')),
    latestRun: async () => (await service.get('/runs', admin)).body.runs[0],
    issueToken: async (rights: object): Promise<string> => (await service.post('/tokens', rights, admin)).body.token,
  };
}

export const ADD = 'call math_add {"a":2,"b":3}';
