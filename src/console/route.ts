// Routes live in the hash, as `#/section/id?query`, so that they never collide with the API's paths.
import { useEffect, useState } from 'preact/hooks';

export interface Route {
  section: string;
  id: string;
  query: URLSearchParams;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = (): void => setHash(location.hash);
    update();
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  // The names of agents and the ids of runs have no character that needs escaping, so nothing is decoded.
  const [, section = '', id = '', query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/.exec(hash) ?? [];
  // Bookmarks may still have the inbox's earlier address.
  return { section: section === 'approvals' ? 'inbox' : section, id, query: new URLSearchParams(query) };
}

export function link(section: string, id?: string): string {
  return id === undefined ? `#/${section}` : `#/${section}/${encodeURIComponent(id)}`;
}

/** Adds the parameters that have a value to the path. */
export function withQuery(path: string, parameters: Record<string, string | null | undefined>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** Returns the current address with these parameters changed. One that is empty or undefined is removed. */
export function linkWith(change: Record<string, string | null | undefined>): string {
  const [, path = '', query] = /^([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return withQuery(path || '#/', { ...Object.fromEntries(new URLSearchParams(query)), ...change });
}
