// Reads an agent's prompt file and its skills.
import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { Boundary, labelOf, realPath } from './boundary.js';
import type { Loaded } from './document.js';
import type { Folder } from './folder.js';
import { parsePlainText, parseSkillFile, type PlainText } from './skill-file.js';

export const MAX_SKILLS = 1000;
const MAX_FILES = 1000;
const MAX_CHARS = 20_000_000;
/** How many folders down a skill is looked for. */
const MAX_DEPTH = 4;

const SKILL_FILE = /^skill\.md$/i;
/** What package managers, editors and file managers leave behind. */
const LITTER = /^(?:node_modules|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini)$|~$/i;

/** What a run stores of a skill. */
export interface SkillSummary {
  name: string;
  description: string;
  /** A hash of its text files. */
  digest: string;
}

/** The text is a private field, so that it is left out when a definition is stored or compared. */
export class Skill implements SkillSummary {
  readonly digest: string;
  readonly #files: ReadonlyMap<string, PlainText>;

  constructor(
    readonly name: string,
    readonly description: string,
    files: ReadonlyMap<string, PlainText>,
  ) {
    const digests = [...files].map(([path, { digest }]) => `${path}\0${digest}`).sort();
    this.digest = createHash('sha256').update(digests.join('\0')).digest('hex').slice(0, 16);
    this.#files = files;
  }

  /** By path from the skill's folder. SKILL.md is without its front matter. */
  get files(): ReadonlyMap<string, PlainText> {
    return this.#files;
  }
}

export interface FoundSkill {
  skill: Skill;
  /** Its SKILL.md. */
  label: string;
}

class Unusable extends Error {}

/** Serves one load of the folder, in which each path is read once however many agents name it. */
export class InstructionReader {
  /** About files that were left out of a skill. */
  readonly warnings: string[] = [];
  readonly #prompts = new Map<string, Loaded<string>>();
  readonly #skills = new Map<string, Loaded<FoundSkill[]>>();
  #boundary: Boundary | undefined;

  constructor(
    private readonly folder: Folder,
    private readonly dataDir: string,
  ) {}

  prompt(written: string): Loaded<string> {
    return once(this.#prompts, labelOf(written), (label) => {
      this.#requireInside(label);
      const { text } = valueOf(this.folder.read(label, parsePlainText));
      if (text === '') throw new Unusable(`${label} is empty.`);
      return text;
    });
  }

  /** `written` names a skill's folder or its SKILL.md, or a folder of skills. */
  skills(written: string): Loaded<FoundSkill[]> {
    const path = labelOf(written);
    return once(this.#skills, SKILL_FILE.test(posix.basename(path)) ? posix.dirname(path) : path, (dir) => {
      const found: FoundSkill[] = [];
      this.#search(dir, 0, found, new Set());
      if (found.length > 0) return found;
      if (this.folder.list(dir).isFolder) throw new Unusable(`${dir} has no SKILL.md, and no folder that has one.`);
      throw new Unusable(`${dir} ${this.folder.ref(dir) ? 'is not a folder' : 'does not exist'}.`);
    });
  }

  /** `seen` prevents an endless walk through a symlink that points to a parent folder. */
  #search(dir: string, depth: number, found: FoundSkill[], seen: Set<string | undefined>): void {
    const { folder } = this;
    const names = folder.inRotation(() => {
      this.#requireInside(dir, dir);
      return this.#enter(dir, seen);
    });
    const [main, second] = names.filter((name) => SKILL_FILE.test(name));
    if (second !== undefined) throw new Unusable(`${dir} has both ${main} and ${second}. Keep one.`);
    if (main !== undefined) {
      if (found.push(this.#readSkill(dir, main, names)) <= MAX_SKILLS) return;
      throw new Unusable(`${dir} is past the limit of ${MAX_SKILLS} skills for one agent.`);
    }
    // A new skill must be noticed as soon as any other change.
    if (depth === 0) folder.list(dir);
    for (const name of names) {
      const label = posix.join(dir, name);
      if (/^skills?\./i.test(name)) this.warnings.push(`${label} is not read. A skill's file is named SKILL.md.`);
      const isFile = folder.inRotation(() => folder.ref(label));
      if (!isFile && depth < MAX_DEPTH && label !== 'tenants') this.#search(label, depth + 1, found, seen);
    }
  }

  #readSkill(dir: string, main: string, names: readonly string[]): FoundSkill {
    const { folder } = this;
    const label = posix.join(dir, main);
    const real = realPath(join(folder.root, dir));
    if (real === realPath(folder.root)) throw new Unusable(`${label} needs a folder of its own.`);
    this.#requireInside(label, dir);
    const { name = posix.basename(dir), description, body } = valueOf(folder.read(label, parseSkillFile));

    const files = new Map([['SKILL.md', body]]);
    const paths = names.filter((each) => each !== main);
    const seen = new Set([real]);
    let chars = 0;
    folder.inRotation(() => {
      for (const path of paths) {
        if (paths.length >= MAX_FILES)
          throw new Unusable(`${dir} is over the limit of ${MAX_FILES} files and folders.`);
        const file = `${dir}/${path}`;
        const refusal = this.#refusal(file, dir);
        if (refusal) this.warnings.push(`${refusal} It is left out of the skill.`);
        else if (!folder.ref(file)) paths.push(...this.#enter(file, seen).map((child) => `${path}/${child}`));
        else {
          const read = folder.read(file, parsePlainText);
          // Images, fonts and the like are expected not to be text.
          if (!read.ok && /\.(md|txt)$/i.test(path)) this.warnings.push(`${read.problem} It is left out of the skill.`);
          if (!read.ok) continue;
          files.set(path.normalize(), read.value);
          chars += read.value.text.length;
          if (chars > MAX_CHARS) throw new Unusable(`${dir} is over the limit of ${MAX_CHARS / 1e6} MB of text.`);
        }
      }
    });
    return { skill: new Skill(name, description, files), label };
  }

  /** Lists a folder, unless it has been listed under another path. */
  #enter(dir: string, seen: Set<string | undefined>): string[] {
    const { names, problem } = this.folder.list(dir);
    if (problem) throw new Unusable(problem);
    const real = realPath(join(this.folder.root, dir));
    if (seen.has(real)) return [];
    seen.add(real);
    return names.filter((name) => !LITTER.test(name));
  }

  #refusal(label: string, base?: string): string | undefined {
    this.#boundary ??= new Boundary(this.folder, this.dataDir);
    return this.#boundary.refusal(label, base);
  }

  #requireInside(label: string, base?: string): void {
    const refusal = this.#refusal(label, base);
    if (refusal) throw new Unusable(refusal);
  }
}

function once<T>(results: Map<string, Loaded<T>>, label: string, read: (label: string) => T): Loaded<T> {
  let result = results.get(label);
  try {
    result ??= { ok: true, value: read(label) };
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    result = { ok: false, problem: error.message };
  }
  results.set(label, result);
  return result;
}

function valueOf<T>(loaded: Loaded<T>): T {
  if (loaded.ok) return loaded.value;
  throw new Unusable(loaded.problem);
}
