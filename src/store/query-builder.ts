import { type DatabaseConnection, type Dialect, DummyDriver, Kysely, type QueryResult } from 'kysely';
import type { Db, Tables } from './tables.js';

export type Execute = (
  sql: string,
  parameters: readonly unknown[],
) => QueryResult<unknown> | Promise<QueryResult<unknown>>;

/** Kysely only builds the queries. Each backend runs them, since it has its own way with transactions and failures. */
export function queryBuilder(dialect: Omit<Dialect, 'createDriver'>, execute: Execute): Db {
  const connection: DatabaseConnection = {
    executeQuery: async <R>({ sql, parameters }: { sql: string; parameters: readonly unknown[] }) =>
      (await execute(sql, parameters)) as QueryResult<R>,
    streamQuery() {
      throw new Error('Queries are not streamed');
    },
  };

  class Driver extends DummyDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      return connection;
    }
  }

  return new Kysely<Tables>({ dialect: { ...dialect, createDriver: () => new Driver() } });
}
