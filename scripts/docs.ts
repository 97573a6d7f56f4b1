// Rewrites the manual's reference tables, each of which follows a `<!-- npm run docs: name -->` line. Their text comes
// from the schemas, the OpenAPI document and the commands. A link on a row's first cell is the page's own, and is kept.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TSchema } from '@sinclair/typebox';
import type { Command } from 'commander';
import { createProgram } from '../src/cli/cli.js';
import { URL_OPTION } from '../src/cli/command.js';
import { AgentFile, ExternalAgentsFile, ServerBlock, TenantFile } from '../src/config/files/schemas.js';
import { ModelOptions } from '../src/schemas/model.js';
import { RunRequest } from '../src/schemas/run.js';
import { OrchestrateRequest, RankRequest } from '../src/schemas/sales.js';
import { Script } from '../src/schemas/script.js';
import { TokenRequest } from '../src/schemas/token.js';
import { TestFile } from '../src/testing/schema.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const REGION = /^(<!-- npm run docs: (.+) -->\n)\n?((?:\|.*\n)*)/gm;

/** The heading, then the rows. */
type Table = string[][];

interface Operation {
  summary: string;
  security: object[];
  responses: Record<string, { description: string } | undefined>;
}

const SCHEMAS: Record<string, TSchema> = {
  agent: AgentFile,
  'approval rule': AgentFile.properties.approval.items,
  schedule: AgentFile.properties.schedules.items,
  hook: AgentFile.properties.hook,
  'model options': ModelOptions,
  'script rule': Script.properties.rules.items,
  server: ServerBlock,
  tenant: TenantFile,
  'external agent': ExternalAgentsFile.properties.agents.items,
  'test case': TestFile.properties.cases.items,
  'run request': RunRequest,
  'token request': TokenRequest,
  'rank request': RankRequest,
  'orchestrate request': OrchestrateRequest,
};

const code = (text: string): string => `\`${text}\``;
const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A default that is no plain value is written at the end of the description, as "Default: …". */
function keyTable(name: string, schema: TSchema): Table {
  const keys = Object.entries<TSchema>(schema.properties).filter(([key]) => key !== '$schema');
  const rows = keys.map(([key, { description, default: value }]) => {
    if (!description) throw new Error(`The ${name} key '${key}' needs a description.`);
    const [meaning = '', inWords] = description.replace(/\.$/, '').split('. Default: ');
    const fallback = inWords ?? (value === undefined ? '' : code(String(value)));
    return [code(key), meaning, schema.required?.includes(key) ? 'Required' : sentence(fallback)];
  });
  return [[name.endsWith('request') ? 'Field' : 'Key', 'Meaning', 'Default'], ...rows];
}

function tokenFor({ security, responses }: Operation): string {
  if (security.length === 0) return 'Not needed';
  if (security.length > 1) return 'Needed, unless the tenant is public';
  return responses['403']?.description.includes('the caller is not the admin') ? "The admin's" : 'Needed';
}

function routeTable(): Table {
  const paths: Record<string, Record<string, Operation>> = JSON.parse(read('openapi/openapi.json')).paths;
  const rows = Object.entries(paths)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, operations]) =>
      Object.entries(operations).map(([method, operation]) => [
        code(`${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`),
        operation.summary,
        tokenFor(operation),
      ]),
    );
  return [['Route', 'Purpose', 'Token'], ...rows];
}

function commandsOf(parent: Command, prefix = ''): [string, Command][] {
  return parent.commands.flatMap((command): [string, Command][] => {
    const name = prefix + command.name();
    return command.commands.length > 0 ? commandsOf(command, `${name} `) : [[name, command]];
  });
}

function flagRows({ options }: Command): Table {
  return options
    .filter(({ description }) => description !== URL_OPTION[1])
    .map(({ flags, description, argChoices, defaultValue }) => {
      const choices = argChoices ? `: ${argChoices.map(code).join(', ')}` : '';
      return [code(flags), sentence(description) + choices + (defaultValue ? ` (default: ${code(defaultValue)})` : '')];
    });
}

function tableFor(name: string, page: string): Table {
  if (name === 'routes') return routeTable();
  if (SCHEMAS[name]) return keyTable(name, SCHEMAS[name]);
  const commands = commandsOf(createProgram().program);
  if (name === 'commands') {
    const rows = commands.map(([path, command]) => [
      code(`${path} ${command.usage().replace('[options]', '').trim()}`.trim()),
      sentence(command.description()),
    ]);
    return [['Command', 'Purpose'], ...rows];
  }
  if (name === 'other flags') {
    const others = commands.filter(([path]) => !page.includes(`docs: ${path} flags -->`));
    const rows = others.flatMap(([path, command]) => flagRows(command).map((row) => [code(path), ...row]));
    return [['Command', 'Flag', 'Meaning'], ...rows];
  }
  const [, command] = commands.find(([path]) => name === `${path} flags`) ?? [];
  if (!command) throw new Error(`scripts/docs.ts has no table named '${name}'.`);
  return [['Flag', 'Meaning'], ...flagRows(command)];
}

function toMarkdown([heading = [], ...rows]: Table, previous: string): string {
  const links = new Map([...previous.matchAll(/^\| (\[(`.+?`)\]\(\S+\)) \|/gm)].map(([, link, text]) => [text, link]));
  const line = ([first = '', ...others]: string[]): string =>
    `| ${[links.get(first) ?? first, ...others].map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
  return `${line(heading)}|${'---|'.repeat(heading.length)}\n${rows.map(line).join('')}`.replaceAll('|  |', '| |');
}

function read(path: string): string {
  return readFileSync(join(ROOT, path), 'utf8');
}

/** Returns each page that has a generated table, as it should be, by its path. */
export function generatedPages(): [string, string][] {
  const names = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' });
  return names
    .filter((name) => name.endsWith('.md'))
    .flatMap((name): [string, string][] => {
      const path = join('docs', name);
      const page = read(path);
      if (page.search(REGION) === -1) return [];
      const fill = (_: string, marker: string, table: string, previous: string): string =>
        `${marker}\n${toMarkdown(tableFor(table, page), previous)}`;
      return [[path, page.replace(REGION, fill)]];
    });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of generatedPages()) writeFileSync(join(ROOT, path), text);
}
