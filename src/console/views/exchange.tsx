import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { noteChange } from '../api/client.js';
import { hasEnded } from '../api/run-feed.js';
import { useRunFeed } from '../api/use-run-feed.js';
import { CallCard } from '../calls/call-card.js';
import { count, duration } from '../format.js';
import { link } from '../route.js';
import { announce } from '../ui/announcements.js';
import { Working } from '../ui/states.js';
import { CancelRun, FeedTrouble, Outcome } from './run-parts.js';

export interface Sent {
  runId: string;
  input: string;
  /** Only for a message sent since the chat opened. */
  opening?: Response;
}

interface ExchangeProps {
  sent: Sent;
  onEnded: () => void;
  /** After a decision or a cancellation, whose control is then gone. */
  onActed: () => void;
}

/** One message in a chat, and the run that answers it. */
export function Exchange({ sent, onEnded, onActed }: ExchangeProps): JSX.Element {
  const feed = useRunFeed(sent.runId, sent.opening);
  const { status, run, steps, draft, error } = feed;
  const ended = hasEnded(status) ? run : undefined;
  const isOver = ended !== undefined || error?.isPassing === false;

  useEffect(() => {
    if (isOver) onEnded();
    if (!sent.opening) return;
    // Reading out each delta would be noise, so a screen reader gets the whole answer.
    if (ended?.status === 'completed') announce(ended.message);
    if (ended?.error) announce(`The run failed. ${ended.error.message}`);
    if (status !== 'awaiting_approval') return;
    announce('A tool call needs your decision.');
    noteChange();
  }, [status, isOver]);

  return (
    <article class="exchange">
      <p class="said text">
        <span class="unseen">You: </span>
        {sent.input}
      </p>
      {steps.map((step, index) =>
        step.type === 'call' ? (
          <CallCard key={step.call.id} step={step} feed={feed} onDecided={onActed} />
        ) : (
          step.text && (
            <p key={index} class="answer text">
              {step.text}
            </p>
          )
        ),
      )}
      {draft && <p class="answer text">{draft}</p>}
      {ended && <Outcome run={ended} />}
      <FeedTrouble error={error} />
      <div class="row aside">
        {!isOver && status !== 'awaiting_approval' && <Working>{status ? 'Working…' : 'Loading…'}</Working>}
        {ended && <span>{duration(ended.metadata.duration_ms)}</span>}
        {ended && <span>{count(ended.metadata.usage.input_tokens + ended.metadata.usage.output_tokens, 'token')}</span>}
        <a href={link('runs', sent.runId)}>Open the run</a>
        {status && !isOver && <CancelRun runId={sent.runId} onCancelled={onActed} />}
      </div>
    </article>
  );
}
