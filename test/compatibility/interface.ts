// Describes what a build promises. The recorder saves this for a release, and the tests compare today's build with it.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { ROOT, workspace } from '../support/workspace.js';
import { ADMIN_TOKEN, startDependencies, steps } from './dependencies.js';
import { clientOf, type Start } from './restored.js';

const run = promisify(execFile);
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

/** The library's exports, the documented variables and the schemas of the files that users write. */
export async function describePackage(root: string) {
  const read = (...path: string[]) => readFileSync(join(root, ...path), 'utf8');
  const { bin, exports: entryPoints } = JSON.parse(read('package.json'));
  const library = await import(pathToFileURL(join(root, 'dist/index.js')).href);
  const schemas = readdirSync(join(root, 'agents/.schemas'));
  return {
    package: { bin, entryPoints },
    exports: Object.fromEntries(Object.entries(library).map(([name, value]) => [name, typeof value])),
    variables: matches(read('.env.example'), /^(?:# )?([A-Z][A-Z\d_]+)=/gm),
    files: Object.fromEntries(schemas.map((name) => [name, JSON.parse(read('agents/.schemas', name))])),
  };
}

/** Each command's arguments and flags, as its `--help` lists them. Names of values are left out: `--url <>`. */
export async function describeCommands(root: string, path: string[] = []): Promise<Record<string, Command>> {
  const options = { cwd: workspace(), env: {} };
  const { stdout } = await run(process.execPath, [join(root, 'dist/main.js'), ...path, '--help'], options);
  const help = stdout.replace(/(?<=[<[])(?!options])[\w-]+/g, '');
  const flags = matches(help, /^ {2}(-\S+(?: \S+)*)/gm).flatMap((flag) => flag.split(', '));
  const subcommands = matches(help.split('\nCommands:')[1] ?? '', /^ {2}(?!help )([a-z][\w-]*)/gm);
  const inner = await Promise.all(subcommands.map((name) => describeCommands(root, [...path, name])));
  const command = { arguments: matches(help.split('\n')[0]!, /([<[]\.*[>\]])/g), flags };
  return Object.assign({ [['agent-runner', ...path].join(' ')]: command }, ...inner);
}

interface Command {
  arguments: string[];
  flags: string[];
}

/** The OpenAPI document, the MCP tools and the metrics of a running service. */
export async function describeService(start: Start) {
  const { env } = await startDependencies();
  const dir = workspace({
    'agents/teller.json': { system_prompt: 'Add.', model: 'openai:fake', tools: ['math'], approval: ['math/add'] },
    'agents/tenants/shop/tenant.json': { publisher_domain: 'shop.example' },
    'agents/tenants/shop/products.csv': 'product_id,name,description,cpm\np1,Sports video,Match highlights,12\n',
  });
  const client = clientOf((await start({ dir, env })).url, { admin: ADMIN_TOKEN });
  const send = (path: string, body?: object) => client({ as: 'admin', path, body });
  const list = async (path: string, method: string) =>
    (await send(path, { jsonrpc: '2.0', id: 1, method })).body.result;
  const toolsAt = async (path: string) =>
    Object.fromEntries((await list(path, 'tools/list')).tools.map((tool: any) => [tool.name, tool]));

  // A metric shows its labels only once it has counted something.
  const waiting = (await send('/agents/teller/run', { message: steps([['math_add', { a: 1, b: 2 }]]) })).body;
  const decisions = [{ call_id: waiting.tool_calls[0].id, decision: 'approve' }];
  await send(`/runs/${waiting.run_id}/approvals`, { decisions });
  await send('/mcp/agents/shop/rank', { brief: 'sports' });

  return {
    openapi: (await send('/openapi.json')).body,
    mcpTools: await toolsAt('/mcp'),
    mcpResources: (await list('/mcp', 'resources/templates/list')).resourceTemplates.map(
      (each: any) => each.uriTemplate,
    ),
    tenantTools: await toolsAt('/mcp/agents/shop'),
    metrics: metricsIn((await send('/metrics')).text),
  };
}

function metricsIn(text: string) {
  const metrics = [...text.matchAll(/^# TYPE (agent_runner_\w+) (\w+)/gm)].map(([, name, type]) => {
    const samples = matches(text, new RegExp(`^${name}(?:_count)?\\{(.*)\\}`, 'gm'));
    return [name, { type, labels: [...new Set(matches(samples.join(), /(\w+)="/g))] }];
  });
  return Object.fromEntries(metrics);
}

/** Compiles a program that imports `agent-runner` against the declarations in `root`. Returns the compiler's errors. */
export async function typeErrors(program: string, root: string) {
  const modules = join(root, 'node_modules');
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    types: ['node'],
    typeRoots: [join(modules, '@types')],
    paths: { 'agent-runner': [join(root, 'dist/index.d.ts')] },
  };
  const dir = workspace({ 'tsconfig.json': { compilerOptions, files: [program] } });
  const compiling = run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', dir]);
  return compiling.then(
    () => '',
    (error) => String(error.stdout || error),
  );
}
