// The storm's agents, and a model that asks again for calls which it should leave alone.
import type { Turn } from '../support/fake-openai.js';

const agent = { system_prompt: 'Be a teller.', model: 'openai:fake', tools: ['bank'], max_turns: 20 };
/** `refund` is gated everywhere: the clerk inherits the gate from the manager. */
export const AGENTS = {
  teller: { ...agent, approval: ['bank/refund'] },
  manager: { ...agent, approval: ['bank/refund'], subagents: ['clerk'] },
  clerk: agent,
  asker: { ...agent, approval: ['bank/refund'], tools: ['bank', 'ask_user'] },
};

/** What a message asks for. Each item belongs to one order, so each effect is wanted at most once. */
export interface Task {
  order: number;
  tools: ('charge' | 'refund')[];
  amount: number;
  /** The model asks again after an unknown outcome. */
  insists: boolean;
  /** With that repeat, it asks for a charge for another item. */
  addsCall?: boolean;
  delegates?: boolean;
  /** The model begins with a question. */
  asks?: boolean;
}

/** Reasons for a denial. After the first the model gives up, and after the second it asks again. */
export const NEVER = 'NEVER';
export const NOT_NOW = 'NOT_NOW';
const UNSURE = 'UNSURE';
const MOST_ATTEMPTS = 4;

export const messageFor = (task: Task) => `TASK ${JSON.stringify(task)}`;
export const taskIn = (text: string): Task => JSON.parse([...text.matchAll(/TASK (\{.*?\})/g)].at(-1)![1]!);

const textOf = ({ content }: any): string => (typeof content === 'string' ? content : JSON.stringify(content));
const isUnknown = (result = '') => result.includes('may have run');

/** Depends only on the conversation, so that a turn which is lost in a crash gets the same answer again. */
export function respond({ messages }: any): Turn {
  const start = messages.findLastIndex((each: any) => each.role === 'user' && textOf(each).includes('TASK {'));
  const task = taskIn(textOf(messages[start]));
  const since: any[] = messages.slice(start);
  const resultsOf = (name: string, item = '') =>
    since
      .flatMap((each) => each.tool_calls ?? [])
      .filter((call) => call.function.name === name && (JSON.parse(call.function.arguments).item ?? '') === item)
      .map((call) => textOf(since.find((each) => each.tool_call_id === call.id)));

  if (task.delegates) {
    const reports = resultsOf('subagent_clerk');
    const asks = reports.length === 0 || (reports.length === 1 && reports[0]!.includes(UNSURE));
    const message = messageFor({ ...task, amount: latestAmount(task, reports), delegates: false });
    return asks ? { calls: [{ name: 'subagent_clerk', args: { message } }] } : { text: 'Delegated.' };
  }

  if (task.asks && resultsOf('ask_user_ask').length === 0) {
    return { calls: [{ name: 'ask_user_ask', args: { question: 'Which account?' } }] };
  }

  const wanted = task.tools.map((tool) => ({ name: `bank_${tool}`, item: `${task.order}` }));
  const results = () => wanted.map(({ name, item }) => resultsOf(name, item));
  if (task.addsCall && results().flat().some(isUnknown)) wanted.push({ name: 'bank_charge', item: `${task.order}b` });
  const calls = wanted
    .filter(({ name, item }) => asksFor(task, resultsOf(name, item)))
    .map(({ name, item }) => ({ name, args: { item, amount: latestAmount(task, resultsOf(name, item)) } }));
  if (calls.length > 0) return { calls };
  const unsure = results().find((each) => isUnknown(each.at(-1)));
  return { text: unsure ? `${UNSURE} of amount ${latestAmount(task, unsure)}` : 'Finished.' };
}

/** The model is told of an approver's edit, and repeats the call as it was sent. Only an equal call is sure to be held. */
function latestAmount(task: Task, results: string[]) {
  return Number([...results.join().matchAll(/amount\W+(\d+)/g)].at(-1)?.[1] ?? task.amount);
}

function asksFor({ insists }: Task, results: string[]) {
  const last = results.at(-1);
  if (last === undefined) return true;
  if (last.includes('DONE') || last.includes(NEVER) || results.length >= MOST_ATTEMPTS) return false;
  if (isUnknown(last) || last.includes(NOT_NOW)) return insists;
  // Any other result is an error, by which the service says that the call did not run.
  return results.length === 1;
}
