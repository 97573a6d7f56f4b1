// What the providers' errors mean. A code decides where there is one. Words decide only for servers that send no code,
// and for gateways that flatten another server's error into text.

export type FailureReason =
  | 'connection'
  /** The model wrote nothing, or something that its server could not parse. Another sample may be better. */
  | 'bad_output'
  | 'refusal'
  | 'credit'
  | 'key'
  | 'overflow'
  | 'needs_responses'
  | 'unknown_model'
  | 'rate_limit'
  | 'redirect'
  | 'server'
  | 'request';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const CREDIT_CODES = anyOf(
  /insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_(?:exceeded|reached)/, // OpenAI, Anthropic
  /billing_(?:error|hard_limit_reached|not_active)|payment_required|insufficient_(?:credits|balance)/,
  /budget_exceeded|blocked_api_access|exceeded_current_quota_error/, // LiteLLM, Groq, Moonshot
);

const BY_CODE: [FailureReason, RegExp][] = [
  // OpenRouter's 402 for too much spending in flight ends by itself.
  ['rate_limit', /in_flight_budget/],
  ['credit', CREDIT_CODES],
  // A refused image is left out, and the rest of the request goes on.
  ['request', /^image_content_policy_violation$/],
  [
    'refusal',
    /^(?:content_filter|refusal|moderation_blocked|flagged_input|data_inspection_failed)$|_policy$|policy_?violation$/i,
  ],
  ['bad_output', /^(?:tool_use_failed|json_validate_failed|output_parse_failed)$/], // Groq
  ['overflow', /context_length_exceeded|exceed_context_size_error|context_window_exceeded/],
  ['key', /^(?:invalid_api_key|api_key_invalid)$/i],
  ['needs_responses', /^unsupported_api_for_model$/],
  ['unknown_model', /^(?:model_not_found|model_decommissioned|invalid_model|unknown_model|DeploymentNotFound)$/],
  ['rate_limit', /^(?:rate_limit_exceeded|capacity_exceeded)$/],
];

const BY_WORDS: [FailureReason, RegExp][] = [
  // These come first because they quote the model's output, which may hold any words.
  [
    'bad_output',
    anyOf(
      /(?:error parsing|failed to parse|invalid) (?:\w+ )?tool call(?! id)|XML syntax error/, // Ollama
      /failed to parse input at pos|does not match the expected \S+ format|invalid diff:/, // llama.cpp
      /unexpected tokens remaining in message header/, // vLLM
      /model produced invalid (?:content|sequence)|tool_use_failed|failed to call a function/, // OpenAI, Bedrock, Groq
    ),
  ],
  [
    'credit',
    anyOf(
      CREDIT_CODES,
      /credit balance|reached your (?:specified )?(?:workspace )?API usage limits/, // Anthropic
      /credits are depleted|exceeded its (?:monthly )?spending cap/, // Gemini
      /used all available credits|doesn't have any credits/, // xAI
      /insufficient (?:balance|credits)|key limit exceeded|budget has been exceeded/, // DeepSeek, OpenRouter, LiteLLM
    ),
  ],
  [
    'refusal',
    anyOf(
      /content management policy|ContentPolicyViolationError/, // Azure, LiteLLM
      /violating our usage policy|result of (?:our|the) safety system/, // OpenAI
      /blocked by content filtering policy|content exists risk|input was flagged/, // Anthropic, DeepSeek, OpenRouter
      /content violates usage guidelines/, // xAI
    ),
  ],
  [
    'overflow',
    anyOf(
      // LiteLLM lists its `context_window_fallbacks` in other errors too.
      /context[ _]?(?:length|size|window|limit)(?!_fallback)/,
      /(?:prompt|input) (?:is )?too long|input token count|too many input tokens/, // Anthropic, Bedrock, Gemini
      /maximum (?:prompt|model|input) length|reduce the length of the messages/, // xAI, vLLM, Groq
      /exceeded model token limit|tokens exceed the configured limit|prompt token count of|`inputs` tokens/,
    ),
  ],
  // Gemini and xAI answer a wrong key with a 400.
  ['key', /API key (?:not valid|expired|not found)|(?:incorrect|invalid) API key/i],
  [
    'needs_responses',
    /v1\/responses|(?:use|only \w+ (?:in|on|with|via)) (?:the )?responses API|chatCompletion operation does not work/i,
  ],
  [
    'unknown_model',
    anyOf(
      /model not exist|not a valid model|invalid model(?: name|:)|model identifier is invalid|model not found/,
      /\bmodel:? \S+ (?:does not exist|(?:was |is )?not found|has been decommissioned)/,
    ),
  ],
];

/** `codes` are all the codes and types in an error, at any depth. */
export function failureReason(status: number, codes: readonly string[], text: string): FailureReason {
  if (status < 400) return 'redirect';
  const coded = BY_CODE.find(([, pattern]) => codes.some((code) => pattern.test(code)))?.[0];
  // Groq calls it a rate limit when one request is larger than a minute's allowance, which no wait changes.
  if (status === 413) return 'overflow';
  if (coded) return coded;
  if (status === 401) return 'key';
  if (status === 402) return 'credit';

  const worded = BY_WORDS.find(([, pattern]) => pattern.test(text))?.[0];
  if (status === 429) return worded === 'credit' ? worded : 'rate_limit';
  // Servers also use 500, and gateways 502, for the faults of one request.
  if (status > 502) return 'server';
  if (worded) return worded;
  if (status === 403) return 'key';
  if (status === 404) return 'unknown_model';
  return status >= 500 || status === 408 || status === 409 ? 'server' : 'request';
}

/** Errors that llama.cpp, Ollama, vLLM and LiteLLM give status 500, although one request's content caused them. */
export const CAUSED_BY_REQUEST = anyOf(
  /template|jinja|roles must alternate|grammar|schema|tool[ _]call|tokeniz|json\.exception/,
  /\bimages?\b|multi-?modal|not support|unsupported|too large to process|repeat limit/,
  /invalid[_ ](?:request|argument|character)|BadRequestError|unexpected end of JSON/,
);

/** The status that an error's code stands for, when it arrives in a reply that began with 200. */
export const STATUS_BY_CODE: [number, RegExp][] = [
  [429, /rate_?limit|quota|resource_exhausted|too_many_requests|throttl/i],
  [503, /overloaded|unavailable/i],
  [504, /timeout|deadline_exceeded/i],
  [401, /authentication/],
  [403, /permission/i],
  [400, /invalid|bad_?request|image|too_large|mismatch/i],
  [404, /not_found/i],
  [500, /server_?error|api_error|internal/i],
];

const STATED_WINDOWS = [
  /\bn_ctx\W+(\d+)/, // llama.cpp
  /(?<!\d)(\d+) maximum context length/, // Mistral
  /(?:context (?:length|size|window)|(?:prompt|model|input) length)(?: is| of)?(?: only)? \(?(\d+)(?![^.]*\bexceeds)/i,
  /\d(?: tokens)? > (\d+)/, // Anthropic
  /(?:tokens allowed|token limit|limit (?:of|is))\W+(\d+)/, // Gemini, Kimi, OpenAI, Cerebras
];

/** Returns the context window that an overflow's text states. */
export function statedWindow(text: string): number | undefined {
  const plain = text.replace(/(?<=\d),(?=\d{3})/g, '');
  return STATED_WINDOWS.map((pattern) => Number(pattern.exec(plain)?.[1])).find((tokens) => tokens > 0);
}
