import { need, needOnlyKeys } from './fake-provider.js';

/** How a server that implements Chat Completions differs from OpenAI. */
export interface CompatibleServer {
  /** A model that it serves. */
  model?: string;
  /** The request's fields beyond OpenAI's. */
  parameters?: string;
  check?(body: any): void;
  error?: (status: number, message: string) => object;
  /** The type of the content parts that hold thinking. */
  thinkingPart?: string;
  callId?(count: number): string;
  /** Returns a message's fields for a piece of thinking. `whole` is given when its signature is due. */
  thinking?: (piece: string, whole?: string) => object;
}

const assistants = (body: any): any[] => body.messages.filter(({ role }: any) => role === 'assistant');
const callsIn = (body: any): any[] => assistants(body).flatMap(({ tool_calls = [] }) => tool_calls);
const signed = (text?: string) => (text === undefined ? undefined : `signed:${text}`);

/** What Anthropic refuses through any gateway. */
function checkClaude(body: any) {
  const marks = JSON.stringify(body).split('"cache_control"').length - 1;
  need(marks <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`);
  for (const { role, content } of body.messages) {
    const isNested = role === 'tool' && Array.isArray(content) && content.some((part) => part.cache_control);
    need(!isNested, 'cache_control may not be specified within `tool_result.content`.');
    need(content?.trim?.() !== '', 'messages: text content blocks must contain non-whitespace text');
  }
  for (const { id } of callsIn(body))
    need(/^[\w-]+$/.test(id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
  for (const { reasoning_details, thinking_blocks } of assistants(body)) {
    for (const { text, thinking, signature } of reasoning_details ?? thinking_blocks ?? []) {
      need(signature === signed(text ?? thinking), 'Invalid `signature` in `thinking` block');
    }
  }
}

export const SERVERS = {
  openrouter: {
    model: 'anthropic/claude-sonnet-4.5',
    parameters: 'reasoning provider',
    check: checkClaude,
    error: (code, message) => ({
      error: { code, message: 'Provider returned error', metadata: { raw: JSON.stringify({ error: { message } }) } },
    }),
    thinking: (text, whole) => ({
      reasoning: text,
      reasoning_details: [
        { type: 'reasoning.text', text, signature: signed(whole), format: 'anthropic-claude-v1', index: 0 },
      ],
    }),
  },
  'litellm with claude on bedrock': {
    model: 'bedrock/us.anthropic.claude-sonnet-4-5',
    check(body) {
      checkClaude(body);
      for (const tool of body.tools ?? []) {
        need(
          tool.function.description?.trim(),
          'toolSpec.description: Member must have length greater than or equal to 1',
        );
      }
    },
    thinking: (thinking, whole) => ({
      reasoning_content: thinking,
      thinking_blocks: [{ type: 'thinking', thinking, signature: signed(whole) }],
    }),
  },
  'litellm with gemini': {
    model: 'gemini/gemini-3-pro',
    callId: (count) => `call_${count}__thought__${'c2lnbmF0dXJl+/'.repeat(20)}=`,
    check(body) {
      for (const { tool_calls: [first] = [] } of assistants(body)) {
        const isSigned = !first || first.id.includes('__thought__') || first.extra_content?.google.thought_signature;
        need(isSigned, 'Function call is missing a thought_signature in functionCall parts.');
      }
    },
  },
  mistral: {
    model: 'mistral-small-latest',
    thinkingPart: 'thinking',
    callId: (count) => `D681Pe${String(count).padStart(3, '0')}`,
    error: (_, message) => ({ object: 'error', message, type: 'invalid_request_message_order', code: '3230' }),
    check(body) {
      for (const [index, { role }] of body.messages.entries()) {
        need(role !== 'user' || body.messages[index - 1]?.role !== 'tool', "Unexpected role 'user' after role 'tool'");
      }
      for (const message of assistants(body)) {
        needOnlyKeys(message, 'role content tool_calls', 'an assistant message');
        need(message.content || message.tool_calls, 'Assistant message must have either content or tool_calls');
      }
      for (const { id } of callsIn(body)) {
        need(/^[a-z\d]{9}$/i.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      }
    },
    thinking: (text) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] }),
  },
  deepseek: {
    model: 'deepseek-v4-pro',
    parameters: 'thinking',
    check(body) {
      need(body.reasoning_effort !== 'none', 'reasoning_effort: unknown variant `none`');
      for (const { reasoning_content } of body.tools ? assistants(body) : []) {
        need(reasoning_content, 'The `reasoning_content` in the thinking mode must be passed back to the API.');
      }
    },
  },
  groq: {
    model: 'openai/gpt-oss-120b',
    check(body) {
      for (const key of assistants(body).flatMap((message) => Object.keys(message))) {
        need(!key.startsWith('reasoning'), `for 'role:assistant': property '${key}' is unsupported`);
      }
    },
    thinking: (reasoning) => ({ reasoning }),
  },
  vllm: { model: 'Qwen/Qwen3-32B', thinking: (reasoning) => ({ reasoning }) },
  'vllm with gemma': {
    model: 'google/gemma-2-9b-it',
    check: (body) => need(body.messages[0].role !== 'system', 'System role not supported'),
  },
} satisfies Record<string, CompatibleServer>;
