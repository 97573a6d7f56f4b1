import { useEffect, useState } from 'preact/hooks';

/** A value that lives outside any component, and that components can subscribe to. */
export class Store<T> {
  readonly #listeners = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    for (const listener of this.#listeners) listener(value);
  }

  subscribe(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [value, setValue] = useState(store.value);
  useEffect(() => {
    setValue(store.value);
    return store.subscribe(setValue);
  }, [store]);
  return value;
}

const PREFIX = 'agent-runner:';

/** What the tab remembers until it is closed or its user signs out. Text is also in `sessionStorage`, and survives a reload. */
const remembered = new Map<string, unknown>();

/** A browser throws on any use of its storage if it blocks site data, and on a write that does not fit. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function readStored(key: string): string | undefined {
  return recall(key) as string | undefined;
}

function recall(key: string): unknown {
  return remembered.get(key) ?? withStorage((storage) => storage.getItem(PREFIX + key)) ?? undefined;
}

export function writeStored(key: string, value: unknown): void {
  if (value === undefined) remembered.delete(key);
  else remembered.set(key, value);
  withStorage((storage) => {
    storage.removeItem(PREFIX + key);
    if (typeof value === 'string') storage.setItem(PREFIX + key, value);
  });
}

export function forgetStored(): void {
  remembered.clear();
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(PREFIX)) storage.removeItem(key);
  });
}

/** State for what a person types, which is still there when they come back to the view. Setting undefined resets it. */
export function useDraft<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  const [, redraw] = useState({});
  function set(value: T | undefined): void {
    writeStored(`draft:${key}`, value);
    redraw({});
  }
  return [(recall(`draft:${key}`) as T | undefined) ?? initial, set];
}
