import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Environment } from '../env/environment.js';
import { ServerBlock } from '../files/schemas.js';

/** Several built-in servers read a `.env` in their working folder, so they run in one that has none. */
export const BUILT_IN_DIR = fileURLToPath(new URL('..', import.meta.url));

const LAUNCH_KEYS = ['command', 'args', 'cwd', 'seed', 'url', 'headers', 'auth_token', 'oauth'];

/** Versions are pinned, so that a tool list never changes under an agent's approval patterns. */
export const BUILT_IN_SERVERS = {
  voice: {
    description: 'Speech, transcription and voices (ElevenLabs)',
    command: 'uvx',
    args: ['elevenlabs-mcp@0.12.2'],
    env: { ELEVENLABS_API_KEY: '${ELEVENLABS_API_KEY}' },
    scope: 'shared',
  },
  websearch: {
    description: 'Web search and page extraction (Tavily)',
    command: 'npx',
    args: ['-y', 'tavily-mcp@0.2.22'],
    env: { TAVILY_API_KEY: '${TAVILY_API_KEY}' },
    scope: 'shared',
    retry: 'always',
  },
  calendar: {
    description: 'Events and free time (Google Calendar)',
    command: 'npx',
    args: ['-y', '@cocal/google-calendar-mcp@2.6.3'],
    env: { GOOGLE_OAUTH_CREDENTIALS: '${GOOGLE_OAUTH_CREDENTIALS}' },
    scope: 'shared',
  },
  communication: {
    description: 'Text messages and calls (Twilio)',
    command: 'npx',
    // This server takes its credentials only as an argument. Unfiltered, it lists more tools than OpenAI accepts.
    args: [
      '-y',
      '@twilio-alpha/mcp@0.7.0',
      '${TWILIO_ACCOUNT_SID}/${TWILIO_API_KEY}:${TWILIO_API_SECRET}',
      '--services',
      'twilio_api_v2010',
      '--tags',
      'Api20100401Message,Api20100401Call',
    ],
    scope: 'shared',
  },
  crm: {
    description: 'Contacts, companies and deals (HubSpot)',
    command: 'npx',
    args: ['-y', '@hubspot/mcp-server@0.4.0'],
    env: { PRIVATE_APP_ACCESS_TOKEN: '${HUBSPOT_API_KEY}' },
    scope: 'shared',
  },
} satisfies Record<string, ServerBlock>;

/**
 * Merges a block into the built-in server of the same name. Returns undefined if the block defines a server of its own:
 * that is, it has a launch key, or an unknown key that may be a misspelled one.
 */
export function builtInBlock(name: string, raw: unknown, { variables, cwd }: Environment): JsonObject | undefined {
  if (!Object.hasOwn(BUILT_IN_SERVERS, name) || !isJsonObject(raw)) return undefined;
  if (Object.keys(raw).some((key) => LAUNCH_KEYS.includes(key) || !Object.hasOwn(ServerBlock.properties, key)))
    return undefined;
  const builtIn: ServerBlock = BUILT_IN_SERVERS[name as keyof typeof BUILT_IN_SERVERS];
  const block: JsonObject = {
    ...builtIn,
    ...raw,
    ...(isJsonObject(raw.env) && { env: { ...builtIn.env, ...raw.env } }),
  };
  // A relative path in this variable starts at the service's working folder, and the child runs in a different one.
  const file = variables.text('GOOGLE_OAUTH_CREDENTIALS');
  if (file && isJsonObject(block.env) && block.env.GOOGLE_OAUTH_CREDENTIALS === '${GOOGLE_OAUTH_CREDENTIALS}')
    block.env = { ...block.env, GOOGLE_OAUTH_CREDENTIALS: resolve(cwd, file) };
  return block;
}
