// A running service writes its address to DATA_DIR. Commands read it there instead of assuming PORT, where another
// project may be listening.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILE = 'server.json';

interface AddressFile {
  url: string;
  pid: number;
}

/** Replaces an address that stands for every interface with loopback. */
export function reachable(url: string): string {
  return url.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:');
}

/** Writes the address file. Returns a function that removes it. */
export function announceAddress(dataDir: string, address: string): () => void {
  const url = reachable(address);
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(join(dataDir, FILE), JSON.stringify({ url, pid: process.pid } satisfies AddressFile));
  } catch {
    // With PostgreSQL the folder may be read-only. Commands then use the database directly.
  }
  return () => {
    if (announcedAddress(dataDir) === url) rmSync(join(dataDir, FILE), { force: true });
  };
}

/** Returns undefined if there is no address file, or the process that wrote it has ended. */
export function announcedAddress(dataDir: string): string | undefined {
  try {
    const { url, pid } = JSON.parse(readFileSync(join(dataDir, FILE), 'utf8')) as AddressFile;
    process.kill(pid, 0);
    return url;
  } catch {
    return undefined;
  }
}
