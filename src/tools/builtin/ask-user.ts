import { LIMITS } from '../../schemas/limits.js';
import { ASK_USER_SERVER, type LocalServer } from '../tool.js';

const ANSWER_SCHEMA = {
  type: 'object',
  properties: { answer: { type: 'string', minLength: 1, maxLength: LIMITS.messageChars } },
  required: ['answer'],
  additionalProperties: false,
};

export const askUserServer: LocalServer = {
  name: ASK_USER_SERVER,
  tools: [
    {
      name: 'ask',
      description:
        'Asks the user a question and waits for the answer. Use it when you cannot go on without something that only the user knows. Call it alone, before any call that depends on the answer.',
      inputSchema: {
        type: 'object',
        properties: {
          question: { type: 'string', minLength: 1, maxLength: 10_000 },
          choices: {
            type: 'array',
            items: { type: 'string', minLength: 1, maxLength: 500 },
            maxItems: 50,
            description: 'Answers to suggest. The user may still give another.',
          },
        },
        required: ['question'],
        additionalProperties: false,
      },
      repeatable: true,
      readOnly: true,
      run({ question, choices }, { answer }) {
        if (!answer) {
          const suggested = Array.isArray(choices) && choices.length > 0 ? choices.map(String) : undefined;
          return { kind: 'question', message: String(question), choices: suggested, schema: ANSWER_SCHEMA };
        }
        if (answer.action === 'accept') return String(answer.content?.answer);
        return answer.action === 'decline'
          ? '[The user declined to answer.]'
          : '[Nobody answered before the question expired.]';
      },
    },
  ],
};
