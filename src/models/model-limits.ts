// What a model's name says about its limits. The patterns accept a name wherever it stands in a platform's or a
// gateway's id, and treat a version that does not exist yet like the newest one.

/** Claude's ids put the family before the version, as in `claude-opus-4-5`, or after it, as in `claude-3-5-haiku`. */
const CLAUDE = /claude[-_ ]?(?:([a-z]+)-)?v?(\d{1,2})(?:[-.](\d))?(?!\d)(?:-(opus|sonnet|haiku))?/;

export interface ClaudeModel {
  family?: string;
  /** Such as 4.5. It is `Infinity` for a name with no version, which is a preview or an alias of a recent model. */
  version: number;
}

/** Reads ids such as `us.anthropic.claude-opus-4-1-20250805-v1:0`, `claude-opus-4@20250514` and `anthropic/claude-3.7-sonnet`. */
export function claudeModel(name: string): ClaudeModel | undefined {
  const id = name.toLowerCase();
  if (!id.includes('claude')) return undefined;
  const [, before, major, minor = '0', after] = CLAUDE.exec(id) ?? [];
  return { family: before ?? after, version: major ? Number(`${major}.${minor}`) : Infinity };
}

/** The first match counts. Where a model limits its input apart from its output, this is the limit on its input. */
const WINDOWS: [RegExp, number][] = [
  [/\bgpt-3\.?5/, 16_385],
  [/\bgpt-4-32k/, 32_768],
  [/\bgpt-4(?:-0314|-0613)?$/, 8192],
  [/\bgpt-4\.1/, 1_000_000],
  [/\bgpt-(?:4|oss|.*\b(?:chat|audio|realtime|search|spark)\b)/, 128_000],
  [/\bgpt-5(?:\.[1-3])?(?![.\d])|\bgpt-5\.4-(?:mini|nano)/, 272_000],
  [/\bgpt-(?:[5-9]|[1-9]\d)\b/, 922_000],
  [/\bo1-(?:mini|preview)/, 128_000],
  [/(?:^|[/:.])o[134](?:$|[-:])|\bcodex-mini/, 200_000],
  [/\bgemini-.*\b(?:image|tts)\b/, 32_768],
  [/\bgemini-/, 1_000_000],
  [/\bgemma-/, 128_000],
];

/** Returns the context window of a model of Anthropic, OpenAI or Google. Any other's depends on who serves it. */
export function knownWindow(name: string): number | undefined {
  const claude = claudeModel(name);
  if (claude) return claude.version >= 4.6 ? 1_000_000 : 200_000;
  const id = name.toLowerCase();
  return WINDOWS.find(([pattern]) => pattern.test(id))?.[1];
}

/** Returns a `max_tokens` for an API that requires one. It has to leave room for thinking, which counts towards it. */
export function defaultMaxTokens(name: string): number {
  const version = claudeModel(name)?.version;
  if (version === undefined) return 16_384;
  if (version >= 4.5) return 64_000;
  if (version >= 3.7) return 32_000;
  return version >= 3.5 ? 8192 : 4096;
}
