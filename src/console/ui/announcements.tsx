import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { Store, useStore } from '../store.js';

const SHOWN_MS = 5000;

const latest = new Store<{ text: string; visible: boolean; at: number } | undefined>(undefined);

/** Tells a screen reader what others can see. */
export function announce(text: string): void {
  latest.set({ text, visible: false, at: Date.now() });
}

/** Tells everyone, for a few seconds. */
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
