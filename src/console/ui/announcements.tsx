import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { Store, useStore } from '../store.js';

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
