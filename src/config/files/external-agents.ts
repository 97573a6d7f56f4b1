import { type Loaded, type Fault, parseDocument, refuse } from './document.js';
import { secretsInSetting, secretsInText } from '../env/credentials.js';
import type { Environment } from '../env/environment.js';
import { expand, isHttpUrl } from '../env/variables.js';
import { ExternalAgentsFile, conform, schemaIssues } from './schemas.js';
import type { Folder } from './folder.js';
import { headerFaults } from '../servers/launch.js';

export interface ExternalAgent {
  name: string;
  url: string;
  protocol: 'rank' | 'adcp';
  /** Expanded, so they hold secrets. */
  headers: Record<string, string>;
  enabled: boolean;
  /** Variables that its entry needs and lacks. It cannot be called while there are any. */
  missingVars: string[];
}

export const EXTERNAL_AGENT_FILES = ['external_agents.yaml', 'external_agents.yml', 'external_agents.json'];

export function loadExternalAgents(folder: Folder, environment: Environment): Loaded<ExternalAgent[]> {
  const [label, second] = folder.list('').names.filter((name) => EXTERNAL_AGENT_FILES.includes(name));
  if (label === undefined) return { ok: true, value: [] };
  if (second !== undefined) return { ok: false, problem: `There is both ${label} and ${second}. Keep one.` };
  const document = folder.read(label, parseDocument);
  if (!document.ok) return document;

  const written = conform(ExternalAgentsFile, document.value.value ?? {}) as ExternalAgentsFile;
  const expansion = expand(written, environment);
  const file = conform(ExternalAgentsFile, expansion.value) as ExternalAgentsFile;
  const faults: Fault[] = [...expansion.faults, ...schemaIssues(ExternalAgentsFile, file)];
  if (faults.length > 0) return refuse(document.value, faults);

  const agents = (file.agents ?? []).map(({ name, url, protocol = 'rank', headers = {}, enabled = true }, index) => {
    const { missingVars } = expand(written.agents?.[index], environment);
    return { name, url, protocol, headers, enabled, missingVars };
  });
  const literals = agents.flatMap(({ url, headers }) => [
    ...secretsInText(url),
    ...Object.entries(headers).flatMap(([name, value]) => secretsInSetting(name, value)),
  ]);
  for (const secret of [...expansion.secrets, ...literals]) if (!secret.includes('${')) environment.secrets.add(secret);

  for (const [index, agent] of agents.entries()) {
    for (const { path, message } of agentFaults(agent, agents.slice(0, index)))
      faults.push({ path: ['agents', index, ...path], message });
  }
  return faults.length > 0 ? refuse(document.value, faults) : { ok: true, value: agents };
}

function agentFaults({ name, url, headers, missingVars }: ExternalAgent, earlier: readonly ExternalAgent[]): Fault[] {
  if (earlier.some((other) => other.name === name))
    return [{ path: ['name'], message: `'${name}' is listed twice. Keep one.` }];
  if (missingVars.length === 0 && !isHttpUrl(url)) {
    return [{ path: ['url'], message: "'url' must start with http:// or https://, and be a valid URL." }];
  }
  return headerFaults(headers);
}
