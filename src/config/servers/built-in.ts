import type { ServerBlock } from '../files/schemas.js';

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
