import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type Database from 'libsql';
import type { Db, Tables } from './tables.js';

/** Lists of ids make many texts of one query, so the cache needs a bound. */
const CACHED_STATEMENTS = 500;

/** Kysely over one synchronous connection. Statements are cached: the driver frees them late, and they are large. */
export function kyselyOver(database: Database.Database): Db {
  const statements = new Map<string, Database.Statement>();

  function execute<R>({ sql, parameters }: CompiledQuery): QueryResult<R> {
    let statement = statements.get(sql);
    if (!statement) {
      if (statements.size >= CACHED_STATEMENTS) statements.clear();
      statements.set(sql, (statement = database.prepare(sql)));
    }
    if (sql.startsWith('select') || sql.startsWith('with')) return { rows: statement.all([...parameters]) as R[] };
    return { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
  }

  const connection: DatabaseConnection = {
    executeQuery: async (query) => execute(query),
    streamQuery() {
      throw new Error('SQLite queries are not streamed');
    },
  };

  class Driver extends DummyDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      return connection;
    }
  }

  return new Kysely<Tables>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new Driver(),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}
