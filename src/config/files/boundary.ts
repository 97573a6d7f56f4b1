// Which files a prompt file or a skill may be. A model reads them, and whoever may save an agent chooses their paths.
import { realpathSync } from 'node:fs';
import { isAbsolute, join, posix, relative, sep, win32 } from 'node:path';
import { HIDDEN_FILES } from '../servers/files.js';
import type { Folder } from './folder.js';

/** Includes copies such as mcp_servers.yaml.bak. */
const OWN_FILE = /^(?:(?:mcp_servers|external_agents)(?:\..*)?|tenants)$/i;
/** Kubernetes keeps a volume's files in a folder such as ..2026_01_31_09_00_00.123, and links to them. */
const VOLUME_FOLDER = /^\.\.[^.]/;
const OUTSIDE = 'leads out of the agents folder.';
const OWN = "is one of the service's own files, which a model may not read.";

/** Returns a path as it was written, in the form that `Folder` takes. Windows users write backslashes. */
export function labelOf(written: string): string {
  return posix.normalize(written.trim().replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
}

/** Describes the agents folder as it is during one load. */
export class Boundary {
  readonly #root: string;
  /** The real paths of the service's own files and folders, which may themselves be symlinks. */
  readonly #ownPaths: Set<string>;
  /** A hard link has another real path, but the same version. */
  readonly #ownVersions: Set<string>;

  constructor(
    private readonly folder: Folder,
    dataDir: string,
  ) {
    this.#root = realPath(folder.root) ?? folder.root;
    const own = [...folder.list('').names.filter((name) => OWN_FILE.test(name)), ...HIDDEN_FILES, '.env'];
    const tenants = folder.list('tenants').names.map((slug) => `tenants/${slug}`);
    const paths = [dataDir, ...[...own, ...tenants].map((label) => join(folder.root, label))];
    this.#ownPaths = new Set(paths.flatMap((path) => this.#inside(realPath(path))?.join('/') || []));
    this.#ownVersions = new Set(own.flatMap((label) => folder.ref(label)?.version ?? []));
  }

  /**
   * Returns why a path may not be used, if it may not. Names that start with a dot are refused, except on the way to
   * `base`, since skills are often kept in a folder such as .agents/skills.
   */
  refusal(label: string, base = '.'): string | undefined {
    // These are refused without a look at the disk, so that the answer does not tell what exists there.
    if (win32.isAbsolute(label)) return `${label} is an absolute path. Write it from the agents folder.`;
    if (label.split('/')[0] === '..') return `${label} ${OUTSIDE}`;
    const version = this.folder.ref(label)?.version;
    const real = realPath(join(this.folder.root, label));
    const names = real === undefined ? label.split('/') : this.#inside(real);
    if (!names) return `${label} ${OUTSIDE}`;
    const isOwn =
      OWN_FILE.test(names[0] ?? '') ||
      (version !== undefined && this.#ownVersions.has(version)) ||
      names.some((_, index) => this.#ownPaths.has(names.slice(0, index + 1).join('/')));
    if (isOwn) return `${label} ${OWN}`;
    const lastHidden = names.findLastIndex((name) => name.startsWith('.'));
    if (lastHidden < 0) return undefined;
    const baseNames = this.#inside(realPath(join(this.folder.root, base))) ?? base.split('/');
    const leadsToBase = names.slice(0, lastHidden + 1).every((name, index) => name === baseNames[index]);
    return leadsToBase ? undefined : `${label} is hidden, and names that start with a dot are not read.`;
  }

  /** Returns the names from the agents folder down to a real path, or undefined if it lies elsewhere. */
  #inside(real: string | undefined): string[] | undefined {
    if (real === undefined) return undefined;
    const path = relative(this.#root, real);
    const names = path.split(sep);
    if (isAbsolute(path) || names[0] === '..') return undefined;
    return names.filter((name) => name !== '' && !VOLUME_FOLDER.test(name));
  }
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
