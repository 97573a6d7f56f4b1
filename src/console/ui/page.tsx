import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { linkWith } from '../route.js';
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

interface PagerProps {
  /** The cursor of this page, which the address holds. */
  cursor: string | null;
  next: string | null;
  labels: [first: string, next: string];
  /** Moves the focus to the start of the list. By default that is the top of the page. */
  onTurn?: (event: MouseEvent) => void;
}

/** Links to the first and the next page of a list. */
export function Pager({ cursor, next, labels, onTurn = toTop }: PagerProps): JSX.Element {
  return (
    <div class="row">
      {cursor && (
        <a class="button" href={linkWith({ cursor: null })} onClick={onTurn}>
          {labels[0]}
        </a>
      )}
      {next && (
        <a class="button end" href={linkWith({ cursor: next })} onClick={onTurn}>
          {labels[1]}
        </a>
      )}
    </div>
  );
}

function toTop(): void {
  scrollTo(0, 0);
  focusHeading();
}
