import type { JSX } from 'preact';

const PATHS = {
  agents: 'M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 3.5V17H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2ZM9.5 10.3v1.4m5-1.4v1.4',
  inbox: 'M4 13.5 6.5 5h11l2.5 8.5V19H4v-5.5Zm0 0h4.5l1.5 2.5h4l1.5-2.5H20',
  runs: 'M4 6h9M8 12h12M6 18h9',
  usage: 'M4 20h16M7 16v-4m5 4V5m5 11V9',
  servers: 'M9 3.5V8m6-4.5V8M6.5 8h11v3.5a5.5 5.5 0 0 1-11 0V8ZM12 17v3.5',
  sales: 'M4 4h7.5l8.5 8.5-7.5 7.5L4 11.5V4Zm4.5 4.5h.01',
  model: 'M12 4c.7 4.5 3.5 7.3 8 8-4.5.7-7.3 3.5-8 8-.7-4.5-3.5-7.3-8-8 4.5-.7 7.3-3.5 8-8Z',
  alert: 'M12 4 3 19.5h18L12 4Zm0 6.2v4.3m0 2.5h.01',
  info: 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17ZM12 11v5m0-8h.01',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  cross: 'm6.5 6.5 11 11m0-11-11 11',
  back: 'm14.5 6-6 6 6 6',
  attach: 'm19 11.5-7 7a4.6 4.6 0 0 1-6.5-6.5L13 4.5A3.2 3.2 0 0 1 17.5 9l-7.3 7.3a1.6 1.6 0 0 1-2.3-2.3L14.5 7.5',
  retry: 'M19 12a7 7 0 1 1-2.3-5.2L19 9m0-4.5V9h-4.5',
  start: 'M8 5.5v13l10-6.5-10-6.5Z',
  lock: 'M6 11h12v9H6v-9Zm2.5 0V8a3.5 3.5 0 0 1 7 0v3',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Brand(): JSX.Element {
  return (
    <span class="brand">
      <img src="console/icon.svg" alt="" width="26" height="26" />
      agent-runner
    </span>
  );
}
