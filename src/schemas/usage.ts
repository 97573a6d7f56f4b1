import { type Static, Type } from '@sinclair/typebox';
import { Nullable, StringEnum } from './json.js';
import { PERIOD } from './run.js';
import { OwnerQuery } from './thread.js';

export const UsageQuery = Type.Object({
  ...PERIOD,
  user: OwnerQuery.properties.user,
  group_by: Type.Optional(StringEnum(['agent', 'model', 'caller', 'user', 'day'], { default: 'agent' })),
});
export type UsageQuery = Static<typeof UsageQuery>;

const UsageRow = Type.Object({
  key: Nullable(Type.String(), { description: 'A name, or a UTC day as YYYY-MM-DD. Null for runs with no user.' }),
  caller: Type.Optional(Type.String({ description: "In a user's row: whose user that is." })),
  runs: Type.Integer({ description: 'The root runs that have a share in this row.' }),
  input_tokens: Type.Integer(),
  output_tokens: Type.Integer(),
  cost_usd: Nullable(Type.Number(), { description: 'Null if the cost of any of its calls is unknown.' }),
});
export type UsageRow = Static<typeof UsageRow>;

export const UsageReport = Type.Object({ rows: Type.Array(UsageRow, { description: 'In the order of their keys.' }) });
export type UsageReport = Static<typeof UsageReport>;
