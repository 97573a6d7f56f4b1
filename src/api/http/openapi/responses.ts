// Helpers and examples with which routes describe their responses. The examples are the samples' real replies, with
// shorter lists, which a test checks.
import { type TSchema, Type } from '@sinclair/typebox';
import type { AgentSummary } from '../../../schemas/agent.js';
import { ErrorEnvelope } from '../../../schemas/error.js';
import type { Run } from '../../../schemas/run.js';
import type { TenantSummary } from '../../../schemas/sales.js';

export interface JsonResponse<T extends TSchema> {
  description: string;
  content: { 'application/json': { schema: T; example?: unknown } };
}

export function json<T extends TSchema>(description: string, schema: T, example?: T['static']): JsonResponse<T> {
  return { description, content: { 'application/json': { schema, ...(example !== undefined && { example }) } } };
}

export function empty(description: string): TSchema {
  return Type.Null({ description });
}

/** Describes error responses by status. document.ts adds those that follow from a route's access rule and input. */
export function errors(causes: Record<number, string>, schema: TSchema = ErrorEnvelope): Record<number, JsonResponse<TSchema>> {
  return Object.fromEntries(Object.entries(causes).map(([status, cause]) => [status, json(cause, schema)]));
}

export const AGENT: AgentSummary = {
  name: 'notes',
  description: 'Lists, reads and writes notes in one folder. Scripted, so it needs no key. Try "list my notes".',
  version: '3f9a1c0b7d42',
  model: 'script:scripts/notes.json',
  scripted: true,
  tools: ['notes/list_directory', 'notes/read_text_file', 'notes/write_file'],
  approval: ['notes/write_file'],
  subagents: [],
  stratum: null,
  ready: true,
  messages: [],
};

export const RUN: Run = {
  run_id: 'run_0mjl3k9f2a7c41d8e5b6',
  thread_id: 'monday',
  agent: 'notes',
  status: 'completed',
  stop_reason: 'answer',
  message: 'Your notes:\n[FILE] go-live.md\n[FILE] welcome.md',
  attention: [],
  tool_calls: [
    {
      id: 'call_5d1e8b3a9c07',
      server: 'notes',
      tool_name: 'list_directory',
      arguments: { path: '.' },
      result: '[FILE] go-live.md\n[FILE] welcome.md',
      status: 'ok',
      duration_ms: 3,
    },
  ],
  metadata: {
    model: 'script:scripts/notes.json',
    turns: 2,
    duration_ms: 12,
    warnings: [],
    usage: { input_tokens: 0, output_tokens: 0, cached_input_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
    cost_usd: 0,
    agent_version: '3f9a1c0b7d42',
  },
  input: 'list my notes',
  attachments: [],
  input_requests: [],
  context: null,
  caller: 'admin',
  user: null,
  created_at: '2027-01-04T09:30:00.000Z',
};

export const TENANT: TenantSummary = {
  slug: 'publisher-a',
  name: 'Harborlight News Group',
  model: 'builtin',
  public: false,
  product_count: 31,
  skipped_count: 0,
  skipped_rows: [],
  ready: true,
  messages: [],
};
