import { randomUUID } from 'node:crypto';
import { type CompiledStateGraph, END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph/web';
import { Toolbox } from '../agents/toolbox.js';
import { defineAgent, type AgentDefinition } from '../config/files/agent-file.js';
import { withModel } from '../config/files/agents.js';
import type { Loaded, Document } from '../config/files/document.js';
import type { Environment } from '../config/env/environment.js';
import type { AgentFile } from '../config/files/schemas.js';
import { Folder } from '../config/files/folder.js';
import { defaultModel } from '../config/env/models.js';
import { ServiceError } from '../errors.js';
import { planOf, requireRunnable } from '../agents/resolve.js';
import { OPEN_CALLER } from '../auth/caller.js';
import { type BareAgent, runBare } from './bare-run.js';
import { connectTimeout } from './connect-timeout.js';
import type { ConnectOptions } from './mcp-client.js';
import { openRuntime, type Runtime } from '../app/runtime.js';

/** What an agent file holds. */
export type AgentConfig = AgentFile & { [annotation: `_${string}`]: unknown };

export interface AgentOptions extends ConnectOptions {
  /** Go on without the servers that fail. Default: the config's `skip_unavailable`. */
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
  /** Stops the runs in progress, and ends the connections and the servers' processes. */
  close(): Promise<void>;
};

export async function createAgentWithTools(config: AgentConfig, options: AgentOptions): Promise<AgentGraph> {
  const runtime = await openRuntime('error');
  const closing = new AbortController();
  try {
    const agent = definitionOf(config, runtime.environment);
    agent.skip_unavailable = options.skipUnavailable ?? agent.skip_unavailable;
    const bareIn = prepare(runtime, agent, options.timeout);
    // Now, so that a server which cannot be reached fails here and not in the first run.
    (await bareIn(randomUUID()).connect(closing.signal)).toolbox.close();

    const graph = new StateGraph(MessagesAnnotation)
      .addNode('agent', async ({ messages }, { signal, configurable }) => {
        const thread = JSON.stringify(configurable?.thread_id ?? randomUUID());
        try {
          return { messages: await runBare(bareIn(thread), messages, [closing.signal, ...(signal ? [signal] : [])]) };
        } finally {
          if (configurable?.thread_id === undefined) runtime.pool.forgetThread(thread);
        }
      })
      .addEdge(START, 'agent')
      .addEdge('agent', END)
      .compile({ name: agent.name, description: agent.description });
    const close = (): Promise<void> => {
      closing.abort(new Error('This agent was closed.'));
      return runtime.close();
    };
    return Object.assign(graph, { close });
  } catch (error) {
    await runtime.close();
    throw error;
  }
}

function definitionOf(config: AgentConfig, { settings, variables }: Environment): AgentDefinition {
  const valueOf = <T>(loaded: Loaded<T>): T => {
    if (!loaded.ok)
      throw new ServiceError('agent_config_error', `The agent's config cannot be used: ${loaded.problem}`);
    return loaded.value;
  };
  const document: Document = { value: config, describe: ({ message }) => message };
  const parsed = valueOf(defineAgent(config?.name ?? 'agent', document));
  for (const key of ['approval', 'subagents'] as const) {
    if (parsed.definition[key].length === 0) continue;
    throw new ServiceError(
      'agent_config_error',
      `A bare graph has no journal, so it cannot honour '${key}'. Serve this agent with createServer.`,
    );
  }
  return valueOf(withModel(parsed, new Folder(settings.agentsDir), defaultModel(variables)));
}

/** Throws what keeps the agent from running. Otherwise gives the agent as each thread sees it. */
function prepare(
  { config, models, pool }: Runtime,
  agent: AgentDefinition,
  timeout: number | undefined,
): (threadKey: string) => BareAgent {
  const plan = planOf(config, agent);
  const model = models.chat(requireRunnable(plan));
  const sources = { ...plan, servers: plan.servers.map(connectTimeout(timeout)) };
  return (threadKey) => ({
    agent,
    model,
    async connect(signal) {
      const scope = { caller: OPEN_CALLER, threadKey, runId: randomUUID() };
      const toolbox = await Toolbox.open(pool, sources, scope, { signal, tolerant: agent.skip_unavailable });
      try {
        return { toolbox, warnings: toolbox.warnings(model) };
      } catch (error) {
        toolbox.close();
        throw error;
      }
    },
  });
}
