import { type InlineAttachment, isUrl } from '../../runs/attachments/check.js';
import type { Submission } from '../../runs/submit.js';
import type { AgentSummary } from '../../schemas/agent.js';
import { compileSchema } from '../../lib/json-schema.js';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { RunRequest } from '../../schemas/run.js';
import { ParameterError } from './errors.js';
import { isSameSchema } from './same-schema.js';
import type { CompletionRequest, ChatMessage, ChatPart } from './schemas.js';

const OWN_TOOLS = 'An agent calls the tools in its own file, on the server.';

/** Converts a request to a run. Throws a 400 for an unsupported parameter that would change the kind of answer. */
export function toSubmission(request: CompletionRequest, agent: AgentSummary): Submission {
  rejectUnsupported(request);
  checkResponseFormat(request, agent);

  const instructions: string[] = [];
  const turns: { role: 'user' | 'assistant'; text: string; attachments?: InlineAttachment[] }[] = [];
  for (const [index, message] of request.messages.entries()) {
    const content = contentOf(message, `messages[${index}]`);
    if (message.role === 'user' || message.role === 'assistant') turns.push({ role: message.role, ...content });
    else if (content.text.trim()) instructions.push(content.text);
  }

  const last = turns.pop();
  if (last?.role !== 'user') {
    throw new ParameterError('messages', "The conversation must end with a user's message, for the agent to answer.");
  }
  const isOnlyFiles = last.attachments !== undefined && last.text.trim() === '';
  if (!isOnlyFiles && compileSchema(RunRequest.properties.message)(last.text)) {
    const message = `The last user message must not be blank, or longer than ${LIMITS.messageChars} characters.`;
    throw new ParameterError('messages', message);
  }
  // Chat UIs keep a blank message for a reply that was stopped, and providers reject blank messages.
  const history = turns
    .filter(({ text, attachments }) => attachments ?? text.trim())
    .map(({ text, ...turn }) => ({ ...turn, parts: [{ type: 'text' as const, text }] }));
  return {
    agent: agent.name,
    message: isOnlyFiles ? '' : last.text,
    attachments: last.attachments,
    ...(history.length > 0 && { history }),
    ...(instructions.length > 0 && { instructions: instructions.join('\n\n') }),
  };
}

function rejectUnsupported(request: CompletionRequest): void {
  const { n, modalities, logprobs, web_search_options } = request;
  // Chat UIs offer their own tools by default. A model need not call an offered tool, so only a forced call is refused.
  for (const [offer, choice] of [
    ['tools', 'tool_choice'],
    ['functions', 'function_call'],
  ] as const) {
    if (!forcesCall(request[choice])) continue;
    throw unsupported(request[offer]?.length ? offer : choice, `${OWN_TOOLS} Set '${choice}' to 'auto'.`);
  }
  if (web_search_options) throw unsupported('web_search_options', `${OWN_TOOLS} Give it a search tool there.`);
  if (n && n > 1) throw unsupported('n', 'A run has one answer. Send 1, and make a request for each answer.');
  if (modalities?.some((kind) => kind !== 'text')) throw unsupported('modalities', "An agent answers only in 'text'.");
  if (logprobs) throw unsupported('logprobs', 'A run does not record them. Leave it out.');
}

function forcesCall(choice: unknown): boolean {
  if (isJsonObject(choice) && isJsonObject(choice.allowed_tools)) return forcesCall(choice.allowed_tools.mode);
  return Boolean(choice) && choice !== 'none' && choice !== 'auto';
}

function checkResponseFormat({ response_format: format }: CompletionRequest, agent: AgentSummary): void {
  if (!format || format.type === 'text') return;
  if (!agent.output_schema) {
    throw unsupported('response_format', `For JSON, give the agent '${agent.name}' an output_schema in its file.`);
  }
  if (format.type !== 'json_object' && !isSameSchema(format.json_schema?.schema, agent.output_schema)) {
    const advice = `The agent '${agent.name}' has its own output_schema. Send that schema, or the type 'json_object'.`;
    throw unsupported('response_format', advice);
  }
}

function contentOf(
  { role, content, tool_calls }: ChatMessage,
  param: string,
): { text: string; attachments?: InlineAttachment[] } {
  if (role === 'tool' || role === 'function' || tool_calls?.length) {
    throw unsupported(param, `${OWN_TOOLS} Leave tool calls and their results out of the history.`);
  }
  if (!Array.isArray(content)) return { text: content ?? '' };
  const texts: string[] = [];
  const attachments: InlineAttachment[] = [];
  for (const [index, part] of content.entries()) {
    const field = `${param}.content[${index}]`;
    const text = part.type === 'text' || part.type === 'refusal' ? part[part.type] : undefined;
    if (text !== undefined) texts.push(text);
    else if (role === 'user') attachments.push(attachmentOf(part, field));
    else throw unsupported(field, "Only a user's message may hold more than text.");
  }
  return { text: texts.join('\n'), ...(attachments.length > 0 && { attachments }) };
}

function attachmentOf(part: ChatPart, field: string): InlineAttachment {
  const fields = part.type === 'image_url' || part.type === 'file' ? part[part.type] : undefined;
  const { url, file_data: data = url, filename } = isJsonObject(fields) ? fields : {};
  if (typeof data !== 'string') {
    throw unsupported(field, "Send 'text', 'image_url' with a data URL in 'url', or 'file' with its 'file_data'.");
  }
  if (isUrl(data)) throw unsupported(field, "No URL is fetched. Send a data URL, such as 'data:image/png;base64,...'.");
  return { name: typeof filename === 'string' ? filename : undefined, data, field };
}

function unsupported(param: string, advice: string): ParameterError {
  return new ParameterError(param, `'${param}' is not supported as sent. ${advice}`, { code: 'unsupported_parameter' });
}
