import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';

/** Its content exists only while it is open, so what that loads is loaded only then. */
export function Disclosure({ summary, children }: { summary: string; children: ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="disclosure" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
