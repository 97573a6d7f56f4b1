import { type JSX, render } from 'preact';
import { useSession } from './api/session.js';
import { Shell } from './shell.js';
import { SignIn } from './views/sign-in.js';

function Console(): JSX.Element {
  const { token, refusal } = useSession();
  // The key drops all that was loaded with another token.
  return refusal === undefined ? <Shell key={token} /> : <SignIn refusal={refusal} />;
}

render(<Console />, document.getElementById('console') ?? document.body);
