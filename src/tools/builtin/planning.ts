import { type Static, type TObject, Type } from '@sinclair/typebox';
import { LRUCache } from 'lru-cache';
import { StringEnum } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { LocalServer, LocalTool } from '../tool.js';

const MAX_FILES = 100;
/** Files are stored under this prefix, so that none can take the to-do list's place. */
const FILE = 'file:';
const TODOS = 'todos';

const Path = Type.String({
  minLength: 1,
  maxLength: 200,
  pattern: '^[^\\u0000-\\u001f]+$',
  description: 'A name such as notes.md.',
});
const Todo = Type.Object({
  content: Type.String({ maxLength: 1000 }),
  status: StringEnum(['pending', 'in_progress', 'completed']),
});

/** Where the planning tools keep their texts. The service keeps them in the database. */
export interface Notes {
  names(thread: string): Promise<string[]>;
  read(thread: string, name: string): Promise<string | undefined>;
  write(thread: string, name: string, text: string): Promise<void>;
}

/** Notes for the library and for commands, which have no database. Only the most recently used threads are kept. */
export function memoryNotes(): Notes {
  const threads = new LRUCache<string, Map<string, string>>({ max: 1000, memoMethod: () => new Map() });
  return {
    names: async (thread) => [...(threads.get(thread)?.keys() ?? [])].sort(),
    read: async (thread, name) => threads.get(thread)?.get(name),
    write: async (thread, name, text) => void threads.memo(thread).set(name, text),
  };
}

/** A to-do list and scratch files, shared by the runs of a thread and their children. */
export function planningServer(notes: Notes): LocalServer {
  async function files(thread: string): Promise<string[]> {
    return (await notes.names(thread)).filter((name) => name.startsWith(FILE)).map((name) => name.slice(FILE.length));
  }

  return {
    name: 'planning',
    tools: [
      tool(
        'write_todos',
        'Replaces your to-do list. Use it to plan work of several steps, and update it as you go.',
        Type.Object({ todos: Type.Array(Todo, { maxItems: 100 }) }),
        async ({ todos }, thread) => {
          const list = todos.map(({ content, status }) => `[${status}] ${content}`).join('\n');
          await notes.write(thread, TODOS, list);
          return list || 'The to-do list is empty.';
        },
      ),
      tool(
        'read_todos',
        'Gives your to-do list.',
        Type.Object({}),
        async (_, thread) => (await notes.read(thread, TODOS)) || 'The to-do list is empty.',
      ),
      tool(
        'write_file',
        'Writes a scratch file, replacing any of that name. It lasts as long as this conversation, and subagents can read it.',
        Type.Object({ path: Path, content: Type.String({ maxLength: LIMITS.toolResultChars }) }),
        async ({ path, content }, thread) => {
          const names = await files(thread);
          if (names.length >= MAX_FILES && !names.includes(path))
            throw new Error(`There are ${MAX_FILES} scratch files already. Overwrite one.`);
          await notes.write(thread, FILE + path, content);
          return `Wrote ${path}.`;
        },
      ),
      tool('read_file', 'Reads a scratch file.', Type.Object({ path: Path }), async ({ path }, thread) => {
        const content = await notes.read(thread, FILE + path);
        if (content === undefined)
          throw new Error(
            `There is no scratch file ${path}. There are: ${(await files(thread)).join(', ') || 'none'}.`,
          );
        return content;
      }),
      tool(
        'list_files',
        'Lists the scratch files.',
        Type.Object({}),
        async (_, thread) => (await files(thread)).join('\n') || 'There are no scratch files.',
      ),
    ],
  };
}

/** Arguments are checked against the schema before a call. Every tool only replaces or reads, so it is safe to repeat. */
function tool<T extends TObject>(
  name: string,
  description: string,
  inputSchema: T,
  run: (args: Static<T>, thread: string) => Promise<string>,
): LocalTool {
  const readOnly = !name.startsWith('write_');
  return {
    name,
    description,
    inputSchema,
    repeatable: true,
    readOnly,
    run: (args, { threadKey }) => run(args, threadKey),
  };
}
