import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, type JsonObject, Nullable } from './json.js';
import type { ModelChoice } from './model.js';

/** An agent file with its defaults filled. Each run stores the one that it started with. */
export interface AgentDefinition extends ModelChoice {
  name: string;
  description: string;
  system_prompt: string;
  tools: string[];
  approval: string[];
  approval_timeout_seconds: number;
  subagents: string[];
  output_schema?: JsonObject;
  max_turns: number;
  max_total_tokens?: number;
  timeout_seconds: number;
  skip_unavailable: boolean;
  stratum: string | null;
  /** `metadata`, `$schema` and the keys that start with `_`, as written. */
  extras: JsonObject;
}

export const Validation = Type.Object({
  valid: Type.Boolean({ description: 'False when anything that the agent names cannot be used.' }),
  available_tools: Type.Array(Type.String(), { description: 'Servers that can be used.' }),
  missing_tools: Type.Array(Type.String(), { description: 'Servers that cannot.' }),
  messages: Type.Array(Type.String(), { description: 'One line for each fault.' }),
});
export type Validation = Static<typeof Validation>;

export const AgentSummary = Type.Object({
  name: Type.String(),
  description: Type.String(),
  model: Nullable(Type.String()),
  scripted: Type.Boolean({ description: 'True when a script stands in for the model.' }),
  tools: Type.Array(Type.String()),
  approval: Type.Array(Type.String()),
  subagents: Type.Array(Type.String()),
  stratum: Nullable(Type.String()),
  output_schema: Type.Optional(AnyObject()),
  metadata: Type.Optional(Type.Unknown({ description: "The file's `metadata`." })),
  _metadata: Type.Optional(Type.Unknown({ description: "The file's `_metadata`." })),
  ready: Type.Boolean({ description: 'Whether a run can start, as far as is known without connecting.' }),
  messages: Type.Array(Type.String(), { description: 'What the agent lacks.' }),
});
export type AgentSummary = Static<typeof AgentSummary>;
