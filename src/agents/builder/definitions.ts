// Reads, checks, saves and deletes agents' files for the API.
import { createHash, randomUUID } from 'node:crypto';
import { chmod, mkdir, open, rename } from 'node:fs/promises';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../auth/caller.js';
import type { Config } from '../../config/config.js';
import type { Environment } from '../../config/env/environment.js';
import { defaultModel } from '../../config/env/models.js';
import type { AgentDefinition } from '../../config/files/agent-file.js';
import type { CheckedAgent } from '../../config/files/agents.js';
import { type Loaded, parseDocument } from '../../config/files/document.js';
import { Folder } from '../../config/files/folder.js';
import { conflict, notFound, ServiceError } from '../../errors.js';
import { READ_ONLY_CODES, syncFolder, whileLocked } from '../../lib/folder-lock.js';
import { isContainer, stringifyJson } from '../../lib/json.js';
import type { AgentSummary, Validation } from '../../schemas/agent.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Readiness } from '../readiness.js';
import { resolveAgent } from '../resolve.js';
import { hideSecrets, restoreSecrets, secretProblems } from './secret-rules.js';

/** The values of `If-Match` and `If-None-Match`. */
export interface Conditions {
  ifMatch?: string;
  ifNoneMatch?: string;
}

interface FileOnDisk {
  etag: string;
  content: Loaded<unknown>;
}

/** Hidden, so that the service does not look at what it holds. */
const LOCK = '.definitions.lock';
const MAX_ENTRIES = 500;
const MAX_VALUES = 10_000;

export class Definitions {
  constructor(
    private readonly environment: Environment,
    private readonly config: Config,
    private readonly readiness: Readiness,
    /** Called once an agent's file is gone. */
    private readonly onDeleted: (name: string) => void,
  ) {}

  /** A file that is not an agent's is never shown, since it may be someone's credentials. */
  read(name: string): { etag: string; definition: JsonObject | ServiceError } {
    const file = this.#onDisk(name);
    if (!file) throw notFound('Agent', name);
    const { etag, content } = file;
    const definition = content.ok ? content.value : undefined;
    if (isJsonObject(definition) && ('system_prompt' in definition || 'system_prompt_file' in definition)) {
      hideSecrets(definition);
      return { etag, definition };
    }
    const cause = content.ok ? `${name}.json has no 'system_prompt'.` : content.problem;
    return { etag, definition: conflict('unreadable_definition', `${cause} Replace it with PUT, or fix the file.`) };
  }

  async validate(
    caller: Caller,
    name: string,
    draft: unknown,
    options: { connect: boolean; signal: AbortSignal },
  ): Promise<Validation> {
    const { agent, problems } = this.#check(name, draft, this.#onDisk(name));
    if (agent.ok) return this.readiness.validateDefinition(caller, agent.value, options);
    return { valid: false, available_tools: [], missing_tools: [], messages: problems };
  }

  /** Resolves once this process serves the definition. */
  save(
    caller: Caller,
    name: string,
    draft: unknown,
    conditions: Conditions,
  ): Promise<{ created: boolean; etag: string; agent: AgentSummary }> {
    return this.#change(name, async (path, scratch) => {
      // The scratch file is opened first. If this process stalls until its lock is broken, the rename then fails.
      const file = await open(scratch, 'wx');
      let before: FileOnDisk | undefined;
      let text: string;
      try {
        before = this.#onDisk(name);
        requireConditions(name, before, conditions);
        const { agent, problems } = this.#check(name, draft, before);
        const faults = problems.length > 0 || !agent.ok ? problems : this.#priceProblems(agent.value);
        if (faults.length > 0) {
          const message = `The definition was not saved: ${faults.join(' ')}`;
          throw new ServiceError('invalid_request', message, { code: 'invalid_definition' });
        }
        text = textOf(draft);
        await file.writeFile(text);
        await file.sync();
      } finally {
        await file.close();
      }
      const mode = statSync(path, { throwIfNoEntry: false })?.mode;
      if (mode !== undefined) await chmod(scratch, mode);
      await rename(scratch, path);
      this.config.reload();
      return { created: !before, etag: etagOf(text), agent: this.readiness.get(caller, name) };
    });
  }

  async delete(name: string, conditions: Conditions): Promise<void> {
    if (!this.#onDisk(name)) throw notFound('Agent', name);
    await this.#change(name, async (path, scratch) => {
      const file = this.#onDisk(name);
      if (!file) throw notFound('Agent', name);
      requireConditions(name, file, conditions);
      await rename(path, scratch);
      this.onDeleted(name);
    });
  }

  /** Reads the disk itself, which another replica may have changed since the last poll. */
  #onDisk(name: string): FileOnDisk | undefined {
    const label = `${name}.json`;
    const folder = new Folder(this.config.root());
    // Only the listing shows a name's real case.
    if (!folder.list('').names.includes(label)) return undefined;
    if (!this.config.current().agents.has(name)) this.config.reload();
    if (!this.config.current().agents.has(name)) return undefined;
    const text = folder.read(label, (_, value) => ({ ok: true, value }));
    if (!text.ok) return { etag: etagOf(folder.ref(label)?.version ?? ''), content: text };
    const document = parseDocument(label, text.value);
    return { etag: etagOf(text.value), content: document.ok ? { ok: true, value: document.value.value } : document };
  }

  /** Restores the draft's hidden secrets in place, so that it is ready to be written. */
  #check(name: string, draft: unknown, file: FileOnDisk | undefined): Omit<CheckedAgent, 'warnings'> {
    const { settings, variables } = this.environment;
    const root = this.config.root();
    const surroundings = { root, dataDir: settings.dataDir, defaultModel: defaultModel(variables) };
    const onDisk = file?.content.ok ? file.content.value : undefined;
    const refuse = (problems: string[]): Omit<CheckedAgent, 'warnings'> => ({
      agent: { ok: false, problem: problems.join(' ') },
      problems,
    });
    if (!isJsonObject(draft)) return refuse(['A definition is a JSON object, with the keys of an agent file.']);
    const excess = sizeProblem(draft);
    if (excess) return refuse([excess]);

    const label = `${name}.json`.toLowerCase();
    const other = file ? undefined : new Folder(root).list('').names.find((each) => each.toLowerCase() === label);
    if (other === `${name}.json`) return refuse([`${other} exists, and is not an agent. Choose another name.`]);
    if (other) return refuse([`${other} exists, and some file systems ignore case. Use that name, or another.`]);

    restoreSecrets(draft, onDisk, surroundings);
    const problems = secretProblems(draft, onDisk, surroundings);
    return problems.length > 0 ? refuse(problems) : this.config.checkDraft(name, draft);
  }

  /** Unlike a missing key, an unknown price can be fixed only in a file. */
  #priceProblems(agent: AgentDefinition): string[] {
    const { problems } = resolveAgent(this.config, agent);
    return problems.flatMap(({ error, lines }) => (error.details.code === 'unknown_price' ? lines : []));
  }

  /** Runs `work` while no other process changes a definition. `scratch` is a path that is removed afterwards. */
  async #change<T>(name: string, work: (path: string, scratch: string) => Promise<T>): Promise<T> {
    const { servingSamples, agentsDir } = this.environment.settings;
    const root = this.config.root();
    if (servingSamples && root === agentsDir) {
      const message =
        'The packaged samples are being served, and they are read-only. Run `agent-runner init`, or create ./agents.';
      throw conflict('read_only', message);
    }
    const lock = join(root, LOCK);
    try {
      await mkdir(root, { recursive: true });
      const result = await whileLocked(lock, () => work(join(root, `${name}.json`), join(lock, randomUUID())));
      await syncFolder(root);
      return result;
    } catch (error) {
      throw explain(error);
    }
  }
}

/** Checking a definition blocks the event loop, and some checks compare each entry of a list with each of another. */
function sizeProblem(draft: JsonObject): string | undefined {
  const long = ['tools', 'approval', 'subagents', 'fallback_models'].find(
    (key) => Array.isArray(draft[key]) && draft[key].length > MAX_ENTRIES,
  );
  if (long) return `'${long}' is over the limit of ${MAX_ENTRIES} entries.`;
  const values: unknown[] = [draft];
  for (const value of values) {
    for (const inner of isContainer(value) ? Object.values(value) : [])
      if (values.push(inner) > MAX_VALUES) return `It is over the limit of ${MAX_VALUES} values.`;
  }
  return undefined;
}

/** U+FFFD is escaped, because in a file it is taken for a sign of a wrong encoding. */
function textOf(definition: unknown): string {
  return `${stringifyJson(definition, undefined, 2).replaceAll('\ufffd', '\\ufffd')}\n`;
}

function etagOf(text: string): string {
  return `"${createHash('sha256').update(text).digest('hex').slice(0, 32)}"`;
}

function requireConditions(name: string, file: FileOnDisk | undefined, { ifMatch, ifNoneMatch }: Conditions): void {
  // A proxy that compresses a reply marks its tag as weak.
  const bare = (tag: string): string => tag.trim().replace(/^W\/|"/g, '');
  const matches = (header: string): boolean =>
    file !== undefined && header.split(',').some((tag) => tag.trim() === '*' || bare(tag) === bare(file.etag));
  const isStale = ifMatch !== undefined && !matches(ifMatch);
  if (!isStale && (ifNoneMatch === undefined || !matches(ifNoneMatch))) return;
  const cause = !file ? 'does not exist' : isStale ? 'has changed since that ETag. Read it again' : 'already exists';
  throw new ServiceError('invalid_request', `Agent '${name}' ${cause}. Nothing was changed.`, {
    status: 412,
    code: 'precondition_failed',
  });
}

function explain(error: unknown): unknown {
  const { code = '' } = error as NodeJS.ErrnoException;
  const overloaded = (cause: string): ServiceError => new ServiceError('overloaded', `${cause} Nothing was changed.`);
  if (code === 'ENOSPC' || code === 'EDQUOT') return overloaded('The agents folder has no room. Free some space.');
  if (code === 'ENOENT') return overloaded('The agents folder was changed meanwhile. Try again.');
  if (code === 'EISDIR')
    return conflict('unreadable_definition', "A folder has the name of the agent's file. Remove it.");
  if (!READ_ONLY_CODES.includes(code)) return error;
  const message = `The agents folder is read-only (${code}). Let the service write to it, or change the file where it is kept. Nothing was changed.`;
  return conflict('read_only', message);
}
