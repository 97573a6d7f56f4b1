// TypeBox inlines a schema wherever it is used. The document names each shared one instead, for generated clients.
import type { TSchema } from '@sinclair/typebox';
import { RpcReply } from '../../mcp/json-rpc.js';
import { AgentSummary, Validation, ServerStatus } from '../../../schemas/agent.js';
import { ErrorBody, ErrorEnvelope } from '../../../schemas/error.js';
import { RunEvent } from '../../../schemas/run.js';
import { isJsonObject } from '../../../schemas/json.js';
import * as run from '../../../schemas/run.js';
import * as sales from '../../../schemas/sales.js';
import { IssuedToken, TokenRequest, TokenSummary } from '../../../schemas/token.js';
import * as openAi from '../../openai/schemas.js';
import { admitNulls, type BodySchema } from '../json-body.js';

/** `run.awaiting_approval` is `RunAwaitingApprovalEvent`. */
const events = RunEvent.anyOf.map((event): [string, TSchema] => [
  `${event.properties.type.const.replace(/(?:^|[._])(.)/g, (_, letter: string) => letter.toUpperCase())}Event`,
  event,
]);

export const COMPONENTS: Record<string, TSchema> = {
  AgentSummary,
  Approval: run.Approval,
  ApprovalsRequest: run.ApprovalsRequest,
  ChatCompletion: openAi.Completion,
  ChatCompletionChunk: openAi.Chunk,
  Decision: run.Decision,
  ErrorBody,
  ErrorEnvelope,
  IssuedToken,
  JsonRpcReply: RpcReply,
  OpenAiError: openAi.OpenAiError,
  OrchestrateRequest: sales.OrchestrateRequest,
  Orchestration: sales.Orchestration,
  RankRequest: sales.RankRequest,
  RankedItem: sales.RankedItem,
  Ranking: sales.Ranking,
  RowProblem: sales.RowProblem,
  Run: run.Run,
  RunPage: run.RunPage,
  RunRequest: run.RunRequest,
  ServerStatus,
  TenantSummary: sales.TenantSummary,
  Thread: run.Thread,
  TokenRequest,
  TokenSummary,
  ToolCall: run.ToolCall,
  Usage: run.Usage,
  Validation,
  RunEvent,
  ...Object.fromEntries(events),
};

/** Replaces each copy of a component in the document with a reference to it, and shows the nulls that bodies may hold. */
export function referToComponents<T extends { components?: { schemas?: object } }>(document: T): T {
  const components = Object.entries(document.components?.schemas ?? {}) as [string, unknown][];
  const names = new Map(components.map(([name, schema]) => [JSON.stringify(schema), name]));
  const definitions = new Set(components.map(([, schema]) => schema));
  const text = JSON.stringify(document, (_key, value: unknown) => {
    const name = isJsonObject(value) && !definitions.has(value) && names.get(JSON.stringify(value));
    return name ? { $ref: `#/components/schemas/${name}` } : value;
  });
  const referring = JSON.parse(text) as T;
  for (const [name, schema] of Object.entries(referring.components?.schemas ?? {})) {
    if (name.endsWith('Request') || name === 'Decision') admitNulls(schema as BodySchema);
  }
  return referring;
}
