// The loading, empty and error states of a view.
import type { ComponentChildren, JSX } from 'preact';
import type { ApiError } from '../api/client.js';
import type { Resource } from '../api/hooks.js';
import { causeOf } from '../format.js';
import { link } from '../route.js';
import { Icon, type IconName } from './icon.js';

interface LoadedProps<T> {
  resource: Resource<T>;
  children: (data: T) => ComponentChildren;
}

export function Loaded<T>({ resource: { data, error, reload }, children }: LoadedProps<T>): JSX.Element {
  const title = data === undefined ? 'This could not be loaded' : 'This may be out of date';
  return (
    <>
      {error && (
        <Notice tone={data === undefined ? 'bad' : 'warn'} title={title} urgent>
          <p>{error.message}</p>
          <button type="button" class="button small" onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined ? !error && <Working>Loading…</Working> : children(data)}
    </>
  );
}

export function Working({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="working" role="status">
      {children}
    </p>
  );
}

export function Empty(props: { icon: IconName; title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <p class="strong">{props.title}</p>
      <p>{props.children}</p>
    </div>
  );
}

interface NoticeProps {
  tone: 'good' | 'warn' | 'bad' | 'plain';
  title?: string;
  /** Makes a screen reader announce it immediately. */
  urgent?: boolean;
  children?: ComponentChildren;
}

const NOTICE_ICONS = { good: 'check', warn: 'alert', bad: 'alert', plain: 'info' } as const;

export function Notice({ tone, title, urgent, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={urgent ? 'alert' : undefined}>
      <Icon name={NOTICE_ICONS[tone]} />
      <div>
        {title && <p class="strong">{title}</p>}
        {children}
      </div>
    </div>
  );
}

/** The text of an error, in which a run's id is a link. */
export function Cause({ text }: { text: string }): JSX.Element {
  const pieces = causeOf(text).split(/\b(run_[0-9a-f]{32}(?:_\d+)?)\b/);
  return <p class="text">{pieces.map((piece, i) => (i % 2 ? <a href={link('runs', piece)}>{piece}</a> : piece))}</p>;
}

export function Failure({ title, error }: { title: string; error: ApiError | undefined }): JSX.Element | null {
  if (!error) return null;
  return (
    <Notice tone="bad" title={title} urgent>
      <Cause text={error.message} />
    </Notice>
  );
}

/** Renders nothing when there are no lines. */
export function Messages({ lines, ...notice }: NoticeProps & { lines: readonly string[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <Notice {...notice}>
      <ul class="lines">
        {lines.map((line) => (
          <li>{causeOf(line)}</li>
        ))}
      </ul>
    </Notice>
  );
}
