import { Client, ProtocolError, SSEClientTransport, type Transport } from '@modelcontextprotocol/client';
import type { Owner } from '../../auth/caller.js';
import { type Launch, launchFor, needsSignIn, type ServerDefinition } from '../../config/servers/definition.js';
import { ServiceError } from '../../errors.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import type { Permit } from '../pool/process-cap.js';
import type { Redact } from '../result.js';
import type { SignedIn, SignInSource } from '../tool.js';
import { classify, httpReply, isTimeout, sanitize } from './errors.js';
import { HttpTransport } from './http-transport.js';
import { ClientCredentials, withSignIn } from './oauth.js';
import { OpenCalls } from './open-calls.js';
import { Cookies, remoteFetch } from './remote-fetch.js';
import { Session, type SessionOptions } from './session.js';
import { StdioTransport } from './stdio-transport.js';
import { ToolListCache } from './tool-list.js';

const PROBE_MS = 5000;
/** The statuses with which an SSE-only server answers a POST to its URL. */
const NOT_STREAMABLE = new Set([400, 404, 405]);

/** `modern` is revision 2026-07-28, which opens with a `server/discover` probe. `legacy` opens with `initialize`. */
type Era = 'modern' | 'legacy' | 'unknown';
type TransportName = Session['transportName'];

export interface ClientOptions {
  /** This package's version, which is sent in the handshake. */
  version: string;
  /** How often a session lists its tools again without a notification. */
  discoverySeconds: number;
  secrets: Secrets;
  signIns?: SignInSource;
  log: Logger;
}

/** The server was reached, and refused the credentials. */
export class AccessDeniedError extends Error {}

/** What the attempts of one connection go by. A failed attempt changes `era` for the next. */
interface Route {
  launch: Launch;
  era: Era;
  user?: Owner;
}

/** Opens sessions with one server: picks the transport and protocol revision, and remembers which revision worked. */
export class Handshake {
  readonly #version: string;
  readonly #options: SessionOptions;
  readonly #oauth?: ClientCredentials;
  readonly #route: Route;
  readonly #signIns?: SignInSource;

  constructor(
    private readonly definition: ServerDefinition,
    { version, discoverySeconds, secrets, signIns, log: poolLog }: ClientOptions,
  ) {
    const { name, launch, timeout } = definition;
    const log = poolLog.child({ server: name });
    const redact: Redact = (text) => secrets.redact(this.#oauth?.redact(text) ?? text);
    const redactContent: Redact = (text) => secrets.redactContent(this.#oauth?.redact(text) ?? text);
    this.#version = version;
    this.#signIns = signIns;
    this.#route = { launch, era: 'unknown' };
    this.#options = {
      definition,
      discoverySeconds,
      toolLists: new ToolListCache(definition, log, redactContent),
      log,
      redact,
      redactContent,
    };
    if (launch.transport !== 'stdio' && launch.oauth) this.#oauth = new ClientCredentials(launch.oauth, timeout);
  }

  /** A user's route is a copy, so that their failures do not change the revision that others try. */
  routeFor(user: Owner | undefined): Route {
    return user ? { launch: launchFor(this.#route.launch, user), era: this.#route.era, user } : this.#route;
  }

  /**
   * Makes one attempt to connect and list the tools. On failure it stops the process, releases the permit, and throws
   * an error that is safe to show to a caller.
   */
  async attempt(route: Route, signal: AbortSignal, permit?: Permit): Promise<Session> {
    const options = this.#optionsFor(route);
    let session: Session | undefined;
    const connect = async (name: TransportName, era: Era): Promise<Session> => {
      await session?.close();
      signal.throwIfAborted();
      const openCalls = this.definition.elicitation && new OpenCalls(options);
      const transport = this.#transport(name, route.launch, options.signedIn, openCalls);
      session = new Session(this.#client(era), transport, options, permit, openCalls);
      const timeout = timerMs(this.definition.timeout);
      await unlessAborted(session.client.connect(session.transport, { timeout }), signal);
      return session;
    };
    try {
      await options.signedIn?.check();
      const connected = await this.#negotiate(route, connect);
      this.#route.era = connected.client.getProtocolEra() ?? 'unknown';
      await unlessAborted(connected.loadTools(), signal);
      return connected;
    } catch (error) {
      const failure = classify(error);
      // A pipe can break before Node reports the exit, and the exit code is the more useful of the two.
      if (failure.session === 'dead') await session?.waitForExit();
      await (session ? session.close() : permit?.release());
      const credentials = failure.credentials ?? error;
      if (credentials instanceof ServiceError && credentials.type === 'mcp_credential_error') throw credentials;
      // An SSE stream that cannot be opened does not pass its cause on.
      if (options.signedIn?.ended) await options.signedIn.check();
      const text = session ? session.describe(failure.text) : sanitize(failure.text, options.redact);
      throw [401, 403].includes(httpReply(error)?.status ?? 0) ? new AccessDeniedError(text) : new Error(text);
    }
  }

  /** A connection with a sign-in hides its own tokens, in its tool list too. */
  #optionsFor({ user }: Route): SessionOptions {
    const { definition } = this;
    const shared = this.#options;
    const signedIn = needsSignIn(definition) && this.#signIns?.signedIn(definition, user);
    if (!signedIn) return shared;
    const redact: Redact = (text) => shared.redact(signedIn.redact(text));
    const redactContent: Redact = (text) => shared.redactContent(signedIn.redact(text));
    const toolLists = new ToolListCache(definition, shared.log, redactContent);
    return { ...shared, signedIn, redact, redactContent, toolLists };
  }

  async #negotiate(route: Route, connect: (name: TransportName, era: Era) => Promise<Session>): Promise<Session> {
    const { transport } = route.launch;
    if (transport === 'sse') return connect('sse', 'legacy');
    const { era } = route;
    try {
      if (transport === 'stdio') return await connect('stdio', era);
      return await connect('http', era).catch((error: unknown) => {
        if (era === 'unknown' && isTimeout(error)) return connect('http', 'legacy');
        throw error;
      });
    } catch (error) {
      route.era = nextEra(era, error, transport === 'stdio');
      if (transport !== 'auto' || !NOT_STREAMABLE.has(httpReply(error)?.status ?? 0)) throw error;
      return connect('sse', 'legacy').catch((sseError: unknown) => {
        throw new Error(`${classify(error).text} SSE was tried too: ${classify(sseError).text}`);
      });
    }
  }

  #client(era: Era): Client {
    const timeoutMs = timerMs(this.definition.timeout);
    return new Client(
      { name: 'agent-runner', version: this.#version },
      {
        // Some older servers never answer the probe, so it gets the full timeout only if the server is known to be modern.
        versionNegotiation:
          era === 'legacy'
            ? { mode: 'legacy' }
            : { mode: 'auto', probe: { timeoutMs: era === 'modern' ? timeoutMs : Math.min(PROBE_MS, timeoutMs / 3) } },
        // By default the SDK sends a call again, up to ten times, when its result asks for another round.
        inputRequired: { autoFulfill: false },
        ...(this.definition.elicitation && { capabilities: { elicitation: { form: {}, url: {} } } }),
        logger: {},
      },
    );
  }

  #transport(name: TransportName, launch: Launch, signedIn?: SignedIn, openCalls?: OpenCalls): Transport {
    if (launch.transport === 'stdio') return new StdioTransport(launch, this.#options.log, this.#options.redact);
    const cookies = new Cookies();
    const fetch = (url: string | URL, init?: RequestInit): Promise<Response> =>
      remoteFetch(url, init, cookies, openCalls?.watch(init?.body));
    const options = {
      fetch: signedIn ? withSignIn(fetch, signedIn) : fetch,
      requestInit: { headers: launch.headers },
      authProvider: this.#oauth,
    };
    const url = new URL(launch.url);
    return name === 'sse' ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
  }
}

/** Picks the next attempt's era. Some older servers crash on the probe, and some newer ones reject `initialize`. */
function nextEra(tried: Era, error: unknown, isProcess: boolean): Era {
  if (error instanceof ProtocolError && tried !== 'modern') return 'modern';
  const status = httpReply(error)?.status;
  const notReached = !isProcess && (status === 401 || (status === undefined && classify(error).request === 'refused'));
  if (notReached) return tried;
  return tried === 'legacy' ? 'unknown' : 'legacy';
}
