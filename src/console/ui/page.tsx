import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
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
  // A change of hash loads no document, so nothing else would tell a screen reader of the new page.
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

/** Also the place for focus when the control that had it is gone. */
export function focusHeading(): void {
  document.querySelector('h1')?.focus({ preventScroll: true });
}
