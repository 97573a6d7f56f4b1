import { posix } from 'node:path';
import { Type } from '@sinclair/typebox';
import { head, suggestion } from '../../lib/text.js';
import { LIMITS } from '../../schemas/limits.js';
import { type LocalServer, type SkillFiles, SKILLS_SERVER } from '../tool.js';

const MAIN_FILE = 'SKILL.md';
const LISTING_CHARS = 8000;
/** A longer file is given in parts, so that the limit on a tool's result cuts nothing. */
const PART_CHARS = LIMITS.toolResultChars - LISTING_CHARS - 2000;

const Arguments = Type.Object({
  name: Type.String({ maxLength: 200, description: "The skill's name." }),
  path: Type.Optional(
    Type.String({ maxLength: 1000, description: 'One of its other files. Leave it out to get the instructions.' }),
  ),
});

/** Serves the text that was read when the agent was loaded. It never opens a file, so no `path` can lead anywhere else. */
export const skillsServer: LocalServer = {
  name: SKILLS_SERVER,
  tools: [
    {
      name: 'load_skill',
      description: "Gives a skill's instructions and lists its other files. With path, gives one of those files.",
      inputSchema: Arguments,
      repeatable: true,
      readOnly: true,
      run({ name, path = '' }, { skills = [] }) {
        const skill = skills.find((each) => each.name === name);
        if (skill) return load(skill, String(path).trim().replaceAll('\\', '/').normalize());
        const names = skills.map((each) => each.name);
        throw new Error(`There is no skill '${String(name)}'.${suggestion(String(name), names)}`);
      },
    },
  ],
};

/** Returns the section of the system prompt that tells the model which skills it has. */
export function skillsPrompt(skills: readonly { name: string; description: string }[]): string {
  return [
    'You have the skills below. When a task fits the description of one, read it with the load_skill tool before you start, and follow it. That tool also gives the files that a skill mentions. It does not run their scripts.',
    ...skills.map(({ name, description }) => `- ${name}: ${description}`),
  ].join('\n');
}

function load({ name, files }: SkillFiles, asked: string): string {
  const [wanted = '', fragment = ''] = files.has(asked) ? [asked] : asked.split(/#(?=[^#]*$)/);
  const normal = posix.normalize(wanted).replace(/^\.\/?$/, MAIN_FILE);
  // Published skills name their files in another case than they have on disk.
  const path = files.has(normal) ? normal : [...files.keys()].find((key) => key.toLowerCase() === normal.toLowerCase());
  if (path === undefined) throw new Error(`Skill '${name}' has no text file '${asked}'.${listing(files)}`);

  const parts = partsOf(files.get(path)?.text ?? '');
  const number = /^[1-9]\d*$/.test(fragment) ? Math.min(Number(fragment), parts.length) : 1;
  const next = number < parts.length ? `\n\n[Part ${number} of ${parts.length}. Next, load ${path}#${number + 1}]` : '';
  return `${parts[number - 1]}${next}${path === MAIN_FILE && number === 1 ? listing(files) : ''}`;
}

function listing(files: SkillFiles['files']): string {
  const paths = [...files.keys()].filter((path) => path !== MAIN_FILE).join('\n');
  if (paths === '') return '';
  const shown = paths.length > LISTING_CHARS ? `${paths.slice(0, paths.lastIndexOf('\n', LISTING_CHARS))}\n...` : paths;
  return `\n\nThe skill's other files, for path:\n${shown}`;
}

/** Parts end with a line where they can. */
function partsOf(text: string): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > PART_CHARS) {
    const most = head(rest, PART_CHARS);
    const end = most.lastIndexOf('\n') + 1 || most.length;
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...parts, rest];
}
