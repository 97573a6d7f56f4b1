// The list of an agent's conversations. The address says which one is open: `thread` is its id, and `of` its user.
// `user` and `caller` say whose are listed.
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ThreadPage } from '../../schemas/thread.js';
import { randomId } from '../api/client.js';
import { useGet } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { linkWith, useRoute, withQuery } from '../route.js';
import { readStored, writeStored } from '../store.js';
import { Badge, When } from '../ui/labels.js';
import { Disclosure } from '../ui/page.js';
import { Loaded } from '../ui/states.js';

const AT_ONCE = '8';

/** The id stays the same until a message is sent, so that what was typed in a new conversation can be found again. */
export function unusedThreadId(agent: string): string {
  const id = readStored(`unused:${agent}`) ?? `console-${randomId()}`;
  writeStored(`unused:${agent}`, id);
  return id;
}

export function markThreadUsed(agent: string, id: string): void {
  if (readStored(`unused:${agent}`) === id) writeStored(`unused:${agent}`, undefined);
}

export function Conversations({ agent }: { agent: string }): JSX.Element {
  const me = useMe();
  const { query } = useRoute();
  const owner = { user: query.get('user') ?? '', caller: query.get('caller') ?? '' };
  const [cursor, setCursor] = useState<string>();
  const [typed, setTyped] = useState(owner);
  const page = useGet<ThreadPage>(withQuery('threads', { agent, ...owner, cursor, limit: AT_ONCE }), () => true);
  const openUser = query.get('of') ?? query.get('user') ?? me.user;
  useLayoutEffect(() => {
    setTyped(owner);
    setCursor(undefined);
  }, [owner.user, owner.caller]);

  function choose(event: Event): void {
    event.preventDefault();
    const { user, caller } = typed;
    location.assign(linkWith({ user: user.trim(), caller: caller.trim(), thread: unusedThreadId(agent), of: null }));
  }

  const input = (label: string, name: keyof typeof owner, placeholder: string): JSX.Element => (
    <label class="field">
      {label}
      <input
        value={typed[name]}
        placeholder={placeholder}
        autocapitalize="off"
        onInput={(event) => setTyped({ ...typed, [name]: event.currentTarget.value })}
      />
    </label>
  );

  return (
    <section class="card stack conversations" aria-label="Conversations">
      <h2 tabIndex={-1}>Conversations</h2>
      <Loaded resource={page}>
        {({ threads, next_cursor }) => (
          <>
            {threads.length === 0 && (
              <p class="aside">
                None yet.{me.admin && !owner.caller && ' To see those of another caller, name it below.'}
              </p>
            )}
            <ul>
              {threads.map(({ thread_id, user, title, status, updated_at }) => (
                <li key={`${user} ${thread_id}`}>
                  <a
                    href={linkWith({ thread: thread_id, of: user })}
                    aria-current={thread_id === query.get('thread') && user === openUser ? 'true' : undefined}
                    onClick={() =>
                      document.querySelector<HTMLElement>('.chat-log')?.scrollIntoView({ block: 'nearest' })
                    }
                  >
                    <span class="one-line">{title || thread_id}</span>
                    <span class="row aside">
                      <When at={updated_at} />
                      {user !== me.user && <span class="one-line">{user}</span>}
                      {status !== 'completed' && <Badge status={status} />}
                    </span>
                  </a>
                </li>
              ))}
            </ul>
            <div class="row">
              {cursor && (
                <button type="button" class="button small" onClick={() => setCursor(undefined)}>
                  Latest
                </button>
              )}
              {next_cursor && (
                <button type="button" class="button small end" onClick={() => setCursor(next_cursor)}>
                  Earlier
                </button>
              )}
            </div>
          </>
        )}
      </Loaded>
      {me.act_for_users && (
        <Disclosure
          summary={me.admin ? 'Choose a user or caller' : 'Choose a user'}
          isOpenAtFirst={Boolean(owner.user || owner.caller)}
        >
          <form class="stack" onSubmit={choose}>
            {input('User', 'user', 'Everyone')}
            {me.admin && input('Caller', 'caller', me.caller)}
            <button class="button small">Show</button>
          </form>
        </Disclosure>
      )}
    </section>
  );
}
