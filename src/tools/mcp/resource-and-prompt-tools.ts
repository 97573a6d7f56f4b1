import type { ServerDefinition } from '../../config/servers/definition.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { isForModel } from '../result.js';

/** Sends one MCP request as part of a tool call. */
export type Send = (method: string, params: JsonObject, headers?: Record<string, string>) => Promise<JsonObject>;

/** A tool added to a server's own, to let a model use its resources or prompts. It returns an MCP tool result. */
export interface AddedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  refusal?(args: JsonObject): string | undefined;
  run(args: JsonObject, send: Send): Promise<JsonObject>;
}

const PAGED = {
  type: 'object',
  properties: {
    cursor: { type: 'string', description: "The previous page's next_cursor. Omit it for the first page." },
  },
};

/** An empty cursor is valid in MCP, but from a model it means "not given", so the model is shown this in its place. */
const EMPTY_CURSOR = '(empty)';

function pageParams(cursor: unknown): JsonObject {
  return cursor ? { cursor: cursor === EMPTY_CURSOR ? '' : cursor } : {};
}

/** A page that points to itself is the last. */
function nextCursor(page: JsonObject, cursor: unknown): unknown {
  const next = page.nextCursor === '' ? EMPTY_CURSOR : page.nextCursor;
  return next === cursor ? undefined : next;
}

export function resourceAndPromptTools({ name, resources, prompts }: ServerDefinition): AddedTool[] {
  return [...(resources ? resourceTools(name, resources) : []), ...(prompts ? promptTools(name) : [])];
}

function resourceTools(server: string, prefixes: true | string[]): AddedTool[] {
  const allowed = (uri: unknown): boolean =>
    typeof uri === 'string' && (prefixes === true || isAllowedUri(uri, prefixes));
  const list: AddedTool = {
    name: 'list_resources',
    description: `Lists the resources (documents and data) of '${server}', and the URI templates of further ones.`,
    inputSchema: PAGED,
    async run({ cursor }, send) {
      const page = await send('resources/list', pageParams(cursor));
      // Templates are optional, and many servers refuse the request.
      const more: JsonObject = cursor ? {} : await send('resources/templates/list', {}).catch(() => ({}));
      const resources = objectsIn(page.resources)
        .filter(isForModel)
        .filter(({ uri }) => allowed(uri));
      const templates = objectsIn(more.resourceTemplates)
        .filter(isForModel)
        .filter(({ uriTemplate }) => allowed(uriTemplate));
      return {
        structuredContent: {
          resources: resources.map(({ uri, name, description, mimeType }) => ({ uri, name, description, mimeType })),
          templates: templates.map(({ uriTemplate, name, description }) => ({ uriTemplate, name, description })),
          next_cursor: nextCursor(page, cursor),
        },
      };
    },
  };
  const limit = prefixes === true ? '' : ` Only URIs under these may be read: ${prefixes.join(', ')}`;
  const read: AddedTool = {
    name: 'read_resource',
    description: `Reads one resource of '${server}' by its URI.${limit}`,
    inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
    refusal: ({ uri }) => (allowed(uri) ? undefined : `That URI is not allowed.${limit}`),
    async run({ uri }, send) {
      const { contents } = await send('resources/read', { uri });
      const readable = objectsIn(contents).filter((resource) => allowed(resource.uri ?? uri));
      return { content: readable.map((resource) => ({ type: 'resource', resource })) };
    },
  };
  return [list, read];
}

function promptTools(server: string): AddedTool[] {
  const list: AddedTool = {
    name: 'list_prompts',
    description: `Lists the prompt templates of '${server}', with their arguments.`,
    inputSchema: PAGED,
    async run({ cursor }, send) {
      const page = await send('prompts/list', pageParams(cursor));
      const prompts = objectsIn(page.prompts).map(({ name, description, arguments: args }) => ({
        name,
        description,
        arguments: args,
      }));
      return { structuredContent: { prompts, next_cursor: nextCursor(page, cursor) } };
    },
  };
  const use: AddedTool = {
    name: 'use_prompt',
    description: `Fills in one prompt template of '${server}', and returns its messages.`,
    inputSchema: {
      type: 'object',
      properties: {
        name: { type: 'string' },
        arguments: {
          type: 'object',
          description: "The template's arguments by name, each as text.",
          additionalProperties: { type: 'string' },
        },
      },
      required: ['name'],
    },
    async run({ name, arguments: args = {} }, send) {
      const { messages } = await send('prompts/get', { name, arguments: args });
      return {
        content: objectsIn(messages).flatMap(({ role, content }) => [
          { type: 'text', text: `${String(role)}:` },
          content,
        ]),
      };
    },
  };
  return [list, use];
}

function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

const MAX_DECODINGS = 4;
/** A path segment of two or more dots. Some servers drop what follows `;`, and Windows drops trailing spaces. */
const PARENT_SEGMENT = /(?:^|[/\\=:])\.{2,} *(?:$|[/\\;?#&])/;
// URL parsers skip tabs and line breaks, and C stops at NUL.
const CONTROL = /\p{Cc}/u;

/** Whether a URI is under one of the prefixes, no matter how the server decodes and resolves it. */
export function isAllowedUri(uri: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => isUnder(uri, prefix)) && !hasTraversal(uri);
}

/** A prefix that ends in a letter or digit covers whole segments: `file:///docs` excludes `file:///docs-private`. */
function isUnder(uri: string, prefix: string): boolean {
  if (!uri.startsWith(prefix)) return false;
  return !/[\p{L}\p{N}]$/u.test(prefix) || /^(?:$|[/?#])/.test(uri.slice(prefix.length));
}

function hasTraversal(uri: string): boolean {
  let text = uri;
  for (let round = 0; round <= MAX_DECODINGS; round += 1) {
    if (PARENT_SEGMENT.test(text.normalize('NFKC')) || CONTROL.test(text)) return true;
    const decoded = text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
    if (decoded === text) return false;
    text = decoded;
  }
  return true;
}
