import { ServiceError } from '../../errors.js';
import type { Runs } from '../../runs/runs.js';
import type { Caller } from '../../auth/caller.js';
import type { OfferedResources } from './offer.js';

const PREFIX = 'agent-runner://runs/';
const mimeType = 'application/json';

/** The runs that a caller may read, newest first. */
export function runResources(runs: Runs, caller: Caller): OfferedResources {
  return {
    templates: [
      {
        uriTemplate: `${PREFIX}{run_id}`,
        name: 'run',
        description: 'A run, with its status, answer and tool calls.',
        mimeType,
      },
    ],

    async list(cursor) {
      const page = await runs.list(caller, { cursor });
      const resources = page.runs.map((run) => ({
        uri: PREFIX + run.run_id,
        name: run.run_id,
        description: `A run of ${run.agent}, from ${run.created_at}: ${run.status}`,
        mimeType,
      }));
      return { resources, nextCursor: page.next_cursor ?? undefined };
    },

    async read(uri) {
      if (!uri.startsWith(PREFIX)) return undefined;
      try {
        return { uri, mimeType, text: JSON.stringify(await runs.get(caller, uri.slice(PREFIX.length))) };
      } catch (error) {
        if (error instanceof ServiceError && error.status === 404) return undefined;
        throw error;
      }
    },
  };
}
