/** The environment, checked. `.env.example` describes each variable. */
export interface Settings {
  host: string;
  port: number;
  /** Absolute. */
  agentsDir: string;
  /** True when there was no agents folder, and `agentsDir` is the package's own. */
  servingSamples: boolean;
  /** Absolute. */
  dataDir: string;
  databaseUrl?: string;
  mcpEnabled: boolean;
  mcpMaxProcesses: number;
  mcpToolDiscoverySeconds: number;
  adminToken?: string;
  allowAnonymous: boolean;
  allowedHosts: string[];
  corsOrigins: string[];
  /** As Fastify takes it: on or off, a number of hops, or a list of addresses. */
  trustProxy: boolean | number | string[];
  publicRateLimitPerMinute: number;
  debug: boolean;
  maxConcurrentRuns: number;
  runRetentionDays: number;
  shutdownGraceSeconds: number;
  serviceName: string;
  adcpVersion: string;
  /** Unset means this server's own bound port on loopback. */
  serviceBaseUrl?: string;
  orchestrator: { timeoutMs: number; concurrency: number; breakerThreshold: number; breakerSeconds: number };
  webhook?: { url: string; secret: string };
  logLevel: string;
  otlp?: { endpoint: string; headers: string | undefined; serviceName: string };
  /** Of this package. */
  version: string;
  commitHash: string;
}
