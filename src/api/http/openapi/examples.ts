// Replies of the packaged samples, shortened.
import type { AgentSummary } from '../../../schemas/agent.js';
import type { Run } from '../../../schemas/run.js';
import type { RankRequest, Ranking, TenantSummary } from '../../../schemas/sales.js';

export const AGENT: AgentSummary = {
  name: 'notes',
  description: 'Reads and writes notes in a folder.',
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
  message: 'Your notes:\n[FILE] welcome.md',
  tool_calls: [
    {
      id: 'call_5d1e8b3a9c07',
      server: 'notes',
      tool_name: 'list_directory',
      arguments: { path: '.' },
      result: '[FILE] welcome.md',
      status: 'ok',
      duration_ms: 3,
    },
  ],
  metadata: {
    model: 'script:scripts/notes.json',
    turns: 2,
    duration_ms: 12,
    warnings: [],
    usage: { input_tokens: 0, output_tokens: 0 },
  },
  input: 'list my notes',
  caller: 'anonymous',
  created_at: '2027-01-04T09:30:00.000Z',
};

export const BRIEF: RankRequest = { brief: 'Football and basketball fans, under $10 CPM, no gambling' };

export const RANKING: Ranking = {
  items: [{ product_id: 'sports_scores', reason: 'Matches football and basketball, within the price ceiling.', score: 0.92 }],
};

export const TENANT: TenantSummary = {
  slug: 'publisher-a',
  name: 'Harborlight News Group',
  model: 'builtin',
  public: false,
  product_count: 30,
  skipped_count: 0,
  skipped_rows: [],
  ready: true,
  messages: [],
};
