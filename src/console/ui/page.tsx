import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Store, useStore } from '../store.js';
import { Icon } from './icon.js';

interface PageProps {
  title: string;
  lead?: ComponentChildren;
  badge?: ComponentChildren;
  actions?: ComponentChildren;
  back?: { href: string; label: string };
  children: ComponentChildren;
}

let isFirstPage = true;

export function Page({ title, lead, badge, actions, back, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · agent-runner`;
  }, [title]);
  // A hash change loads no document, so moving the focus is what tells a screen reader about the new page.
  useLayoutEffect(() => {
    if (!isFirstPage) {
      scrollTo(0, 0);
      focusHeading();
    }
    isFirstPage = false;
  }, []);
  return (
    <div class="page">
      {back && (
        <a class="back" href={back.href}>
          <Icon name="back" />
          {back.label}
        </a>
      )}
      <div class="page-head">
        <div>
          <div class="row">
            <h1 tabIndex={-1}>{title}</h1>
            {badge}
          </div>
          {lead && <p class="lead">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

/** Moves the focus to the page heading. Also used when the focused control is removed. */
export function focusHeading(): void {
  document.querySelector('h1')?.focus({ preventScroll: true });
}

/** A collapsible section. Its content is rendered, and so loads its data, only while it is open. */
export function Disclosure(props: {
  summary: string;
  isOpenAtFirst?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  const { summary, isOpenAtFirst = false, children } = props;
  const [open, setOpen] = useState(isOpenAtFirst);
  // A filter that a link has just set must not stay out of sight.
  useEffect(() => setOpen((now) => now || isOpenAtFirst), [isOpenAtFirst]);
  return (
    <details class="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

const SHOWN_MS = 5000;
const READING_MS_PER_CHARACTER = 60;

const latest = new Store<{ text: string; visible: boolean; at: number } | undefined>(undefined);

/** Announces text to screen readers only. */
export function announce(text: string): void {
  latest.set({ text, visible: false, at: Date.now() });
}

/** Shows text for a few seconds, and announces it to screen readers. */
export function toast(text: string): void {
  latest.set({ text, visible: true, at: Date.now() });
}

export function Announcements(): JSX.Element {
  const message = useStore(latest);
  useEffect(() => {
    const timer = setTimeout(
      () => latest.set(undefined),
      SHOWN_MS + (message?.visible ? message.text.length * READING_MS_PER_CHARACTER : 0),
    );
    return () => clearTimeout(timer);
  }, [message]);
  // The next person to sign in must not hear it.
  useEffect(() => () => latest.set(undefined), []);
  return (
    <div aria-live="polite">
      {message && (
        <p key={message.at} class={message.visible ? 'toast' : 'unseen'}>
          {message.text}
        </p>
      )}
    </div>
  );
}
