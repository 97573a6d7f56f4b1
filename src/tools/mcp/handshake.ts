import { Client, ProtocolError, SSEClientTransport, type Transport } from '@modelcontextprotocol/client';
import type { ServerDefinition } from '../../config/servers/definition.js';
import type { Logger } from '../../telemetry/logger.js';
import { Connection, Link } from './session.js';
import { diagnose, httpReply, isTimeout, presentable } from './errors.js';
import type { Redact } from '../result.js';
import { HttpTransport } from './http-transport.js';
import { ClientCredentials } from './oauth.js';
import type { PoolContext } from '../pool/pooled-server.js';
import type { Permit } from '../pool/gates.js';
import { remoteFetch } from './remote-fetch.js';
import { StdioTransport } from './stdio-transport.js';
import { ToolLists } from './tool-list.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';

const PROBE_MS = 5000;
/** What a server that speaks only SSE answers to a POST at its address. */
const NOT_STREAMABLE = new Set([400, 404, 405]);

/** `modern` is revision 2026-07-28, which opens with `server/discover`. `legacy` opens with `initialize`. */
type Era = 'modern' | 'legacy' | 'unknown';

/** Makes single attempts to connect to one server, and remembers what they taught. The MCP client loads with it. */
export class Dialer {
  readonly #log: Logger;
  readonly #lists: ToolLists;
  readonly #oauth?: ClientCredentials;
  #era: Era = 'unknown';

  constructor(
    private readonly definition: ServerDefinition,
    private readonly pool: PoolContext,
  ) {
    const { name, launch, timeout } = definition;
    this.#log = pool.log.child({ server: name });
    this.#lists = new ToolLists(definition, this.#log, this.#redact);
    if (launch.transport !== 'stdio' && launch.oauth) this.#oauth = new ClientCredentials(launch.oauth, timeout);
  }

  /** Shakes hands and lists the tools. A failure leaves no process and no permit, and its message is fit for a caller. */
  async dial(signal: AbortSignal, permit?: Permit): Promise<Connection> {
    let link: Link | undefined;
    const shakeHands = async (kind: Link['kind'], era: Era): Promise<Link> => {
      await link?.close();
      signal.throwIfAborted();
      link = this.#link(kind, era, permit);
      await unlessAborted(link.client.connect(link.transport, { timeout: timerMs(this.definition.timeout) }), signal);
      return link;
    };
    try {
      const ready = await this.#negotiate(shakeHands);
      this.#era = ready.client.getProtocolEra() ?? 'unknown';
      const connection = new Connection(ready, {
        definition: this.definition,
        discoverySeconds: this.pool.discoverySeconds,
        lists: this.#lists,
        log: this.#log,
        redact: this.#redact,
        finishBeforeClose: (work) => this.pool.finishBeforeClose(work),
      });
      await unlessAborted(connection.start(), signal);
      return connection;
    } catch (error) {
      const { text, connection } = diagnose(error);
      // The process may be gone before Node says so, and its exit code explains more than a broken pipe.
      if (connection === 'dead') await link?.ended();
      await (link ? link.close() : permit?.release());
      throw new Error(link ? link.explain(text) : presentable(text, this.#redact));
    }
  }

  async #negotiate(shakeHands: (kind: Link['kind'], era: Era) => Promise<Link>): Promise<Link> {
    const { transport } = this.definition.launch;
    if (transport === 'sse') return shakeHands('sse', 'legacy');
    const era = this.#era;
    try {
      if (transport === 'stdio') return await shakeHands('stdio', era);
      return await shakeHands('http', era).catch((error: unknown) => {
        if (era === 'unknown' && isTimeout(error)) return shakeHands('http', 'legacy');
        throw error;
      });
    } catch (error) {
      this.#era = nextEra(era, error, transport === 'stdio');
      if (transport !== 'auto' || !NOT_STREAMABLE.has(httpReply(error)?.status ?? 0)) throw error;
      return shakeHands('sse', 'legacy').catch((sseError: unknown) => {
        throw new Error(`${diagnose(error).text} SSE was tried too: ${diagnose(sseError).text}`);
      });
    }
  }

  #link(kind: Link['kind'], era: Era, permit?: Permit): Link {
    const timeoutMs = timerMs(this.definition.timeout);
    const client = new Client(
      { name: 'agent-runner', version: this.pool.version },
      {
        // Some older servers never answer the probe, so it gets only a part of the time unless an answer is certain.
        versionNegotiation:
          era === 'legacy'
            ? { mode: 'legacy' }
            : { mode: 'auto', probe: { timeoutMs: era === 'modern' ? timeoutMs : Math.min(PROBE_MS, timeoutMs / 3) } },
        // By default the SDK sends a call again, up to ten times, when its result asks for another round.
        inputRequired: { autoFulfill: false },
        logger: {},
      },
    );
    return new Link(kind, client, this.#transport(kind), this.#redact, permit);
  }

  #transport(kind: Link['kind']): Transport {
    const { launch } = this.definition;
    if (launch.transport === 'stdio') return new StdioTransport(launch, this.#log, this.#redact);
    const options = { fetch: remoteFetch, requestInit: { headers: launch.headers }, authProvider: this.#oauth };
    const url = new URL(launch.url);
    return kind === 'sse' ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
  }

  readonly #redact: Redact = (text) => this.pool.secrets.redact(this.#oauth?.redact(text) ?? text);
}

/** How to open the next attempt. Some older servers crash on the probe, and some newer ones refuse `initialize`. */
function nextEra(tried: Era, error: unknown, isProcess: boolean): Era {
  if (error instanceof ProtocolError && tried !== 'modern') return 'modern';
  const status = httpReply(error)?.status;
  const neverHeard = !isProcess && (status === 401 || (status === undefined && diagnose(error).request === 'refused'));
  if (neverHeard) return tried;
  return tried === 'legacy' ? 'unknown' : 'legacy';
}
