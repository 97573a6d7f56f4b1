import { type Static, type TArray, type TString, Type } from '@sinclair/typebox';
import { Nullable } from './json.js';
import { CallerChosenId, Timestamp } from './run.js';
import { USER_ID, USER_ID_RULE } from './user.js';

const TEN_YEARS_IN_SECONDS = 10 * 365 * 86_400;

function Globs(description: string): TArray<TString> {
  return Type.Array(CallerChosenId, {
    maxItems: 256,
    description: `${description} Up to 256 patterns, in which \`*\` matches any characters. Default: none.`,
  });
}

const Grants = Type.Object({
  agents: Globs('The agents that it may use.'),
  tenants: Globs('The tenants that it may use.'),
  external_agents: Globs('The names of the external agents that it may orchestrate.'),
  approve: Type.Boolean({
    description:
      "Whether it may decide and resolve the calls of any caller's runs on its agents. It reads a run while that awaits a decision or has an unresolved call, and after deciding it. Default: `false`.",
  }),
  act_for_users: Type.Boolean({
    description: 'Whether its requests may name an end user in `x-agent-user`. Default: `false`.',
  }),
});

const name: TString = {
  ...CallerChosenId,
  description:
    "The caller, who owns runs, threads and idempotency keys. Tokens of one name share those, and the caller's users. `admin` and `anonymous` are reserved.",
};

export const TokenRequest = Type.Object(
  {
    name,
    ...Type.Partial(Grants).properties,
    user: Type.Optional(
      Type.String({
        pattern: USER_ID.source,
        description: `${USER_ID_RULE} The token is always this user, and neither approves nor acts for others.`,
      }),
    ),
    ttl_seconds: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: TEN_YEARS_IN_SECONDS,
        description: 'Its lifetime, up to ten years. Default: an hour with `user`, and otherwise no expiry.',
      }),
    ),
    rate_limit_per_minute: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 1_000_000_000,
        description: 'The most requests a minute, on each replica. Default: no limit.',
      }),
    ),
    max_concurrent_runs: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 1_000_000,
        description: 'How many of its runs each replica executes at once. The others are queued. Default: no limit.',
      }),
    ),
  },
  { additionalProperties: false },
);
export type TokenRequest = Static<typeof TokenRequest>;

export const IssuedToken = Type.Object({
  id: Type.String(),
  token: Type.String({ description: 'Shown only once. Only its hash is stored.' }),
  expires_at: Nullable(Timestamp),
});
export type IssuedToken = Static<typeof IssuedToken>;

export const TokenSummary = Type.Object({
  id: Type.String(),
  name,
  ...Grants.properties,
  user: Nullable(Type.String()),
  rate_limit_per_minute: Nullable(Type.Integer()),
  max_concurrent_runs: Nullable(Type.Integer()),
  created_at: Timestamp,
  expires_at: Nullable(Timestamp),
});
export type TokenSummary = Static<typeof TokenSummary>;

export const Identity = Type.Object({
  caller: Type.String({ description: 'The `caller` of the runs that it starts.' }),
  user: Nullable(Type.String(), { description: 'The end user that the request is for.' }),
  admin: Type.Boolean({ description: 'True for `ADMIN_TOKEN`, and for anyone while that is not set.' }),
  ...Grants.properties,
});
export type Identity = Static<typeof Identity>;
