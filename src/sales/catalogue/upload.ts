// Replaces a tenant's catalogue file. At every moment the folder holds one whole catalogue: the old one or the new.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, renameSync, statSync } from 'node:fs';
import { type FileHandle, open, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CATALOGUES } from '../../config/files/tenants.js';
import { conflict, ServiceError } from '../../errors.js';
import { READ_ONLY_CODES, removeIfOlder, syncFolder, whileLocked } from '../../lib/folder-lock.js';
import { LIMITS } from '../../schemas/limits.js';
import { LargeFile } from './columns.js';
import { loadCatalogue } from './load.js';

export interface Upload {
  body: AsyncIterable<Buffer>;
  /** The size that the request declares, if it does. */
  size?: number;
  /** Whether the request calls the file JSON. That only chooses the error for a file that is nothing readable. */
  isJson: boolean;
  dryRun: boolean;
}

/** Hidden, so that the service does not look at a file until it is renamed. */
const PREFIX = '.upload-';
/** Replicas may share the folder, and two that rename at once could leave both a CSV and a JSON file. */
const LOCK = '.upload.lock';
const ROW_BYTES = 2 ** 20;
const ABANDONED_MS = 3_600_000;

/** An upload that is saved beside the catalogue, and not in use yet. Call `discard` whatever happens. */
export class StagedFile {
  readonly #path: string;

  constructor(
    private readonly tenant: { slug: string; folder: string },
    private readonly upload: Upload,
  ) {
    // A dry run also works where the tenant's folder is read-only.
    this.#path = join(upload.dryRun ? tmpdir() : tenant.folder, PREFIX + randomUUID());
  }

  /** Saves the body. A file that is too large, or a folder that is read-only, is refused before the body is read. */
  async receive(): Promise<void> {
    const { body, size = 0, dryRun } = this.upload;
    checkSize(size);
    let file: FileHandle | undefined;
    try {
      file = await open(this.#path, 'wx', dryRun ? 0o600 : 0o666);
      let received = 0;
      for await (const chunk of body) {
        checkSize((received += chunk.length));
        await file.appendFile(chunk);
      }
      if (!dryRun) await file.sync();
    } catch (error) {
      throw this.#explain(error);
    } finally {
      await file?.close();
    }
  }

  /** Throws a 400 for a file that cannot be read or gives no product, and a 413 for one that is over a limit. */
  async load(defaults: { currency: string }, signal: AbortSignal): ReturnType<typeof loadCatalogue> {
    const file = {
      path: this.#path,
      label: this.upload.isJson ? 'upload.json' : 'upload',
      size: 0,
      rowBytes: ROW_BYTES,
    };
    const catalogue = await loadCatalogue(file, defaults, signal).catch((error: unknown) => {
      if (!(error instanceof ServiceError)) throw error;
      throw refusal(error.message, error.cause instanceof LargeFile ? 413 : 400);
    });
    if (catalogue.products.length > 0) return catalogue;
    const rows = catalogue.skipped
      .slice(0, 3)
      .map(({ row, field, message }) => `Row ${row}${field && `, ${field}`}: ${message}`);
    throw refusal(['The file gives no product.', ...rows, ...catalogue.warnings.slice(0, 3)].join(' '), 400);
  }

  /**
   * Renames the file over the catalogue in use, which is the one step that changes what is served, and then to `name`.
   * `onReplaced` runs before anything else in this process can look at the folder.
   */
  async commit(name: string, onReplaced: () => void): Promise<void> {
    const { folder } = this.tenant;
    try {
      await whileLocked(join(folder, LOCK), () => {
        const inUse = CATALOGUES.map((known) => join(folder, known)).find((path) => existsSync(path));
        const target = join(folder, name);
        if (inUse) chmodSync(this.#path, statSync(inUse).mode);
        renameSync(this.#path, inUse ?? target);
        if (inUse) renameSync(inUse, target);
        onReplaced();
      });
    } catch (error) {
      throw this.#explain(error);
    }
    await syncFolder(folder);
  }

  /** Removes the file unless it was committed, and any that a killed process left. */
  async discard(): Promise<void> {
    const folder = dirname(this.#path);
    await rm(this.#path, { force: true }).catch(() => {});
    if (this.upload.dryRun) return;
    for (const name of await readdir(folder).catch(() => [])) {
      if (name.startsWith(PREFIX)) await removeIfOlder(join(folder, name), ABANDONED_MS).catch(() => {});
    }
  }

  #explain(error: unknown): unknown {
    const { code = '' } = error as NodeJS.ErrnoException;
    const place = this.upload.dryRun ? 'The temporary folder' : `tenants/${this.tenant.slug}`;
    if (code === 'ECONNRESET') return refusal('The upload broke off. Send it again.', 400);
    if (code === 'ENOSPC' || code === 'EDQUOT') {
      return new ServiceError('overloaded', `${place} has no room for the file. Free some space. Nothing was changed.`);
    }
    if (!READ_ONLY_CODES.includes(code)) return error;
    return conflict(
      'read_only',
      `${place} is read-only (${code}). Let the service write to the folder, or replace the file where it is kept. Nothing was changed.`,
    );
  }
}

function checkSize(bytes: number): void {
  if (bytes > LIMITS.catalogueBytes) throw refusal(`upload: ${new LargeFile().message}`, 413);
}

function refusal(cause: string, status: number): ServiceError {
  return new ServiceError('invalid_request', `${cause} Nothing was changed.`, { status });
}
