import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Settings } from '../config/env/environment.js';
import { ServiceError } from '../errors.js';
import type { Secrets } from '../telemetry/secrets.js';

const KEY_FILE = 'secret.key';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts stored values with AES-256-GCM. A value opens only with the `place` that it was sealed for. */
export class Cipher {
  #key: Promise<Buffer> | undefined;

  constructor(
    private readonly settings: Pick<Settings, 'secretKey' | 'dataDir'>,
    private readonly secrets: Secrets,
  ) {}

  async seal(value: object, place: string): Promise<string> {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', await this.#loadKey(), iv).setAAD(Buffer.from(place));
    const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64');
  }

  /** Returns undefined if the value was sealed under another key. */
  async open<T>(sealed: string, place: string): Promise<T | undefined> {
    const key = await this.#loadKey();
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
      return JSON.parse(text.toString()) as T;
    } catch {
      return undefined;
    }
  }

  #loadKey(): Promise<Buffer> {
    return (this.#key ??= this.#deriveKey().catch((error: NodeJS.ErrnoException) => {
      this.#key = undefined;
      const message = `The key file ${KEY_FILE} in DATA_DIR cannot be used (${error.code ?? error.message}). Repair it, or set SECRET_KEY.`;
      throw new ServiceError('mcp_credential_error', message, { cause: error });
    }));
  }

  async #deriveKey(): Promise<Buffer> {
    const secret = this.settings.secretKey ?? (await readKeyFile(this.settings.dataDir));
    this.secrets.add(secret);
    return (await promisify(scrypt)(secret, 'agent-runner sign-ins', 32)) as Buffer;
  }
}

/** Makes the file if there is none. Its text works as `SECRET_KEY` too. */
async function readKeyFile(dataDir: string): Promise<string> {
  const path = join(dataDir, KEY_FILE);
  const text = await readFile(path, 'utf8').catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
    const key = randomBytes(32).toString('base64url');
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    // Renamed into place, so that a crash cannot leave half a key. SQLite's lock keeps other processes out.
    await writeFile(`${path}.new`, `${key}\n`, { mode: 0o600, flush: true });
    await rename(`${path}.new`, path);
    return key;
  });
  if (text.trim() === '') throw new Error('it is empty');
  return text.trim();
}
