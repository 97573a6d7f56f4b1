import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApiError, request, signIn } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { Brand } from '../ui/icon.js';
import { Failure } from '../ui/states.js';

export function SignIn({ refusal }: { refusal: string }): JSX.Element {
  const [typed, setTyped] = useState('');
  const input = useRef<HTMLInputElement>(null);
  const action = useAction();
  useLayoutEffect(() => {
    document.title = 'Sign in · agent-runner';
    input.current?.focus();
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    const token = typed.trim().replace(/^Bearer +/i, '');
    action.start(async (signal) => {
      if (/[^ -~]/.test(token)) throw new ApiError('A token has only plain ASCII characters. Copy it again.', 401);
      await request('agents', { signal, token });
      signIn(token);
    });
  }

  const error = action.error ?? (refusal && !action.busy ? new ApiError(refusal, 401) : undefined);
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <p class="aside">
          Enter the service's <code>ADMIN_TOKEN</code>, or a token that the admin gave you. Only this tab keeps it.
        </p>
        <label class="field">
          Token
          <input
            ref={input}
            type="password"
            autocomplete="off"
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <Failure title="You are not signed in" error={error} />
        <button class="button primary" aria-disabled={action.busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
