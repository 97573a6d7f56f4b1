// A server leaves its address in DATA_DIR. Commands look there, and not at PORT, where another project may be listening.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILE = 'server.json';

interface Notice {
  url: string;
  pid: number;
}

/** Returns the way to take the address back. */
export function announceAddress(dataDir: string, address: string): () => void {
  const url = address.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:');
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(join(dataDir, FILE), JSON.stringify({ url, pid: process.pid } satisfies Notice));
  } catch {
    // With PostgreSQL the folder may be read-only. Commands then go to the database themselves.
  }
  return () => {
    if (announcedAddress(dataDir) === url) rmSync(join(dataDir, FILE), { force: true });
  };
}

/** Undefined when no server left one, or its process is gone. */
export function announcedAddress(dataDir: string): string | undefined {
  try {
    const { url, pid } = JSON.parse(readFileSync(join(dataDir, FILE), 'utf8')) as Notice;
    process.kill(pid, 0);
    return url;
  } catch {
    return undefined;
  }
}
