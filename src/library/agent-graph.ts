import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { BaseMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { type CompiledStateGraph, END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph/web';
import { requireRunnable, resolveAgent } from '../agents/resolve.js';
import { Toolbox } from '../agents/toolbox.js';
import { openRuntime, type Runtime } from '../app/runtime.js';
import { OPEN_CALLER } from '../auth/caller.js';
import type { Environment } from '../config/env/environment.js';
import { type AgentDefinition, defineAgent } from '../config/files/agent-file.js';
import { agentSources, withFiles } from '../config/files/agents.js';
import type { Document, Loaded } from '../config/files/document.js';
import { Folder } from '../config/files/folder.js';
import type { AgentFile } from '../config/files/schemas.js';
import { ServiceError } from '../errors.js';
import { checkAttachments, requireModelTakes } from '../runs/attachments/check.js';
import { startRunTimer } from '../runs/engine/context.js';
import { loadGraph, runSubgraph } from '../runs/engine/graph.js';
import type { JournalEvent, RunInput } from '../runs/journal/events.js';
import { Journal } from '../runs/journal/journal.js';
import { type ConnectOptions, connectTimeout } from './mcp-client.js';
import { toLangChain, toRunInput } from './messages.js';

/** The content of an agent file. */
export type AnyAgentConfig = AgentFile & { [annotation: `_${string}`]: unknown };

/** The content of an agent file that has its prompt inline. */
export type AgentConfig = AnyAgentConfig & { system_prompt: string };

export interface AgentOptions extends ConnectOptions {
  /** Whether to continue without the servers that fail. Default: the config's `skip_unavailable`. */
  skipUnavailable?: boolean;
}

type Messages = typeof MessagesAnnotation;

/** A compiled LangGraph graph that takes and returns `{messages}`. */
export type AgentGraph = CompiledStateGraph<
  Messages['State'],
  Messages['Update'],
  typeof START | 'agent',
  Messages['spec'],
  Messages['spec']
> & {
  /** Stops the runs in progress, closes the connections and stops the servers' processes. */
  close(): Promise<void>;
};

export async function createAgentWithTools(config: AnyAgentConfig, options: AgentOptions): Promise<AgentGraph> {
  const runtime = await openRuntime('error', options.servers);
  try {
    const agent = definitionOf(config, runtime.environment);
    agent.skip_unavailable = options.skipUnavailable ?? agent.skip_unavailable;
    return await buildGraph(runtime, agent, options.timeout);
  } catch (error) {
    await runtime.close();
    throw error;
  }
}

/** The graph has one node, `agent`, which runs the service's own graph as its subgraph with a journal in memory. */
async function buildGraph(runtime: Runtime, agent: AgentDefinition, timeout: number | undefined): Promise<AgentGraph> {
  const { config, models, pool } = runtime;
  const resolved = resolveAgent(config, agent);
  const target = requireRunnable(resolved);
  const model = models.chat(target);
  const sources = { ...resolved, servers: resolved.servers.map(connectTimeout(timeout)) };
  const closing = new AbortController();

  function connect(threadKey: string, signal: AbortSignal, threadId?: string): Promise<Toolbox> {
    const scope = { caller: OPEN_CALLER, threadKey, threadId, runId: randomUUID(), agent: agent.name };
    return Toolbox.open(pool, sources, scope, { signal, skipUnavailable: agent.skip_unavailable });
  }

  async function agentNode(
    state: Messages['State'],
    parentConfig: RunnableConfig,
  ): Promise<{ messages: BaseMessage[] }> {
    const threadId: unknown = parentConfig.configurable?.thread_id;
    const thread = threadId ?? randomUUID();
    const threadKey = JSON.stringify(thread);
    const deadline = new AbortController();
    const timer = startRunTimer(deadline, agent);
    const signal = AbortSignal.any([deadline.signal, closing.signal, parentConfig.signal ?? closing.signal]);
    setMaxListeners(0, signal);
    let toolbox: Toolbox | undefined;
    try {
      toolbox = await connect(threadKey, signal, typeof thread === 'string' ? thread : undefined);
      const tools = toolbox.tools();
      const { input, blobs } = await checkAttachments(toRunInput(state.messages, tools));
      if (input.attachments) await requireModelTakes(target, input.attachments);
      const journal = new Journal([firstEvent(agent.name, model.id, input)], blobs);
      const run = journal.tree.root;
      for (const text of toolbox.warnings(model)) journal.warn(run, text);
      const context = { run, agent, model, toolbox, journal, signal, past: [] };
      const messages = await runSubgraph(context, parentConfig, async (added) =>
        toLangChain(await journal.loadMedia(added), journal.tree, context.toolbox.tools()),
      );
      return { messages };
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      timer.stop();
      toolbox?.close();
      if (threadId === undefined) pool.forgetThread(threadKey);
    }
  }

  // Connecting now makes an unreachable server, or too many tools, fail here and not in the first run.
  const probe = await connect(randomUUID(), closing.signal);
  try {
    model.checkTools(probe.tools());
  } finally {
    probe.close();
  }

  const graph = new StateGraph(MessagesAnnotation)
    .addNode('agent', agentNode, { subgraphs: [(await loadGraph()).graph] })
    .addEdge(START, 'agent')
    .addEdge('agent', END)
    .compile({ name: agent.name, description: agent.description });
  const close = (): Promise<void> => {
    closing.abort(new Error('This agent was closed.'));
    return runtime.close();
  };
  return Object.assign(graph, { close });
}

function definitionOf(config: AnyAgentConfig, environment: Environment): AgentDefinition {
  const valueOf = <T>(loaded: Loaded<T>): T => {
    if (loaded.ok) return loaded.value;
    throw new ServiceError('agent_config_error', `The agent's config cannot be used: ${loaded.problem}`);
  };
  const document: Document = { value: config, describe: ({ message }) => message };
  const parsed = valueOf(defineAgent(config?.name ?? 'agent', document));
  for (const key of ['approval', 'subagents'] as const) {
    if (parsed.definition[key].length === 0) continue;
    throw new ServiceError(
      'agent_config_error',
      `createAgentWithTools stores nothing, so it cannot honour '${key}'. Serve this agent with createServer.`,
    );
  }
  return valueOf(withFiles(parsed, agentSources(new Folder(environment.settings.agentsDir), environment)));
}

function firstEvent(agent: string, model: string, input: RunInput): JournalEvent {
  const delivery = { background: false, has_key: false, stream: false };
  const accepted = { caller: OPEN_CALLER, thread_id: '', turn: 1, ...delivery };
  return { type: 'run.started', at: Date.now(), agent, definition: '', model, targets: [], ...input, accepted };
}
