import type { Service } from '../support/service.js';
import { calls } from './bank.js';

/** Returns a message that makes the model call a tool of `askingServer` with these rounds of requests. */
export const book = (rounds: object[], more: object = {}) => calls(['bank_book', { rounds, ...more }]);

export const fill = ({ id }: any, name: string) => ({ id, action: 'accept', content: { name } });

/** What the server gets for `fill`. */
export const filled = (name: string) => ({ action: 'accept', content: { seats: 2, name } });

export const respond = (service: Service, run: any, responses: object[], more: object = {}) =>
  service.post(`/runs/${run.run_id}/input`, { responses, ...more });

/** The replies that the server got in a call, round by round. */
export const repliesIn = (run: any, index = 0) => JSON.parse(run.tool_calls[index].result);
