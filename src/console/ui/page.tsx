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
export function Disclosure({ summary, children }: { summary: string; children: ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="disclosure" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

const SHOWN_MS = 5000;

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
    const timer = setTimeout(() => latest.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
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
