import type { JSX } from 'preact';
import type { InputRequest, InputResponse, Run } from '../../schemas/run.js';
import { owns, useMe } from '../api/rights.js';
import { useRunAction } from '../api/run-action.js';
import { useDraft } from '../store.js';
import { Badge, When } from '../ui/labels.js';
import { isSafeLink, Markdown, OutsideLink } from '../ui/markdown.js';
import { Failure } from '../ui/states.js';
import { contentOf, type Entries, SchemaFields } from './schema-form.js';

/** What a run asks its owner for: an answer, a form, a visit to a page or a sign-in. */
export function InputForm(props: { run: Run; request: InputRequest; onDone: () => void }): JSX.Element {
  const { run, request, onDone } = props;
  const { id, kind, message, choices = [], schema = {}, url, server } = request;
  const isOwn = owns(useMe(), run);
  const [answer, setAnswer] = useDraft(`answer ${run.run_id} ${id}`, '');
  const [entries, setEntries] = useDraft<Entries>(`form ${run.run_id} ${id}`, {});
  const action = useRunAction(run.run_id, 'Your answer', onDone);

  function respond(response: Omit<InputResponse, 'id'>): void {
    action.send({
      route: 'input',
      body: { responses: [{ id, ...response }], background: true },
      report: () => (response.action === 'accept' ? 'Sent your answer.' : 'Declined.'),
    });
  }

  function submit(event: Event): void {
    event.preventDefault();
    const content = kind === 'question' ? { answer } : kind === 'form' ? contentOf(schema, entries) : undefined;
    respond({ action: 'accept', content });
  }

  const title = kind === 'question' ? `Question from ${run.agent}` : `Request from ${server}`;
  const page = url !== undefined && isSafeLink(url) ? URL.parse(url) : null;
  return (
    <form onSubmit={submit}>
      <div class="decision" role="group" aria-label={title}>
        <div class="row">
          <span class="strong">{title}</span>
          <Badge status={kind} />
        </div>
        {kind === 'question' ? <Markdown text={message} /> : <p class="text">{message}</p>}
        {!isOwn && <p class="aside">Only the run's owner can answer.</p>}
        {isOwn && choices.length > 0 && (
          <div class="row">
            {choices.map((choice) => (
              <button
                type="button"
                class="button choice"
                aria-disabled={action.busy}
                onClick={(event) => event.detail < 2 && respond({ action: 'accept', content: { answer: choice } })}
              >
                {choice}
              </button>
            ))}
          </div>
        )}
        {isOwn && kind === 'question' && (
          <label class="field">
            {choices.length > 0 ? 'Another answer' : 'Your answer'}
            <textarea rows={1} required value={answer} onInput={(event) => setAnswer(event.currentTarget.value)} />
          </label>
        )}
        {isOwn && kind === 'form' && <SchemaFields schema={schema} entries={entries} onChange={setEntries} />}
        {isOwn && kind === 'url' && <p class="aside text">{page?.href ?? 'Its address is not that of a web page.'}</p>}
        {isOwn && kind === 'sign_in' && (
          <p class="aside">
            {page
              ? `This links the account that you sign in with${run.user === null ? '' : ` to user ${run.user}`}. The run then continues by itself.`
              : "Only a token of the run's own caller is shown the link."}
          </p>
        )}
        {action.failure && <Failure {...action.failure} />}
        <div class="row">
          {isOwn && page && (
            <OutsideLink class="button primary choice" href={page.href}>
              {kind === 'sign_in' ? `Sign in to ${server}` : `Open ${page.host}`}
            </OutsideLink>
          )}
          {isOwn && kind !== 'sign_in' && (
            <button class={kind === 'url' ? 'button' : 'button primary'} aria-disabled={action.busy}>
              {{ question: 'Answer', form: 'Submit', url: 'I have done it' }[kind]}
            </button>
          )}
          {isOwn && (
            <button
              type="button"
              class="button"
              aria-disabled={action.busy}
              onClick={(event) => event.detail < 2 && respond({ action: 'decline' })}
            >
              Decline
            </button>
          )}
          <span class="aside end">
            Expires <When at={request.expires_at} />
          </span>
        </div>
      </div>
    </form>
  );
}
