import type { ExternalAgent, Loaded } from './config.js';
import { secretsInSetting, secretsInText } from './credentials.js';
import { type Fault, parseDocument, refuse } from './document.js';
import type { Environment } from './environment.js';
import { expand } from './expansion.js';
import { ExternalAgentsFile } from './file-schemas.js';
import type { Folder } from './folder.js';
import { headerFaults } from './launch.js';
import { conform, shapeFaults } from './shape.js';
import { isHttpUrl } from './variables.js';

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
  const faults: Fault[] = [...expansion.faults, ...shapeFaults(ExternalAgentsFile, file)];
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
