// Matches other people's regular expressions as JavaScript does, in bounded time.
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { backtrackingBound, compileWeight, IRREGULAR, QUANTIFIER, tokensOf } from './pattern-cost.js';
import { giveUp, ifCheap, spend, TIMED_OUT, watched, watchedFairly } from './time-limit.js';

const NATIVE_MS = 40;
const TOTAL_MS = 140;
/** The native engine is the faster one for a match that needs no more steps than this. */
const FEW_STEPS = 100_000;
/** The watchdog cannot stop V8 while it parses or compiles a pattern, so these limit that work. */
const MAX_PATTERN_CHARS = 100_000;
const MAX_PROPERTY_ESCAPES = 500;
const MAX_NATIVE_WEIGHT = 1000;

/** Lookaround and inline flags, and `\B`, which V8 also finds inside a surrogate pair. */
const NATIVE_ONLY = /^(?:\(\?(?:<?[=!]|[a-z-]+:)|\\B)$/;
const FIRST_NON_ASCII = 0x80;
const ASCII = Array.from({ length: FIRST_NON_ASCII }, (_, code) => String.fromCharCode(code));

let re2: typeof RE2JS | undefined;
let preferLinear = false;

/**
 * Returns a function that runs work which matches `Pattern`s, with one time limit for all its uses. The work may be run
 * several times: directly while it is certain to be quick, then under a watchdog, and then with linear-time matching.
 */
export function matchingLimit(): <T>(work: () => T) => T | typeof TIMED_OUT {
  let leftMs = TOTAL_MS;
  return (work) => {
    let result = ifCheap(work);
    if (result !== TIMED_OUT || leftMs <= 0) return result;
    let began = performance.now();
    result = watched(Math.min(NATIVE_MS, leftMs), work);
    leftMs -= Math.min(NATIVE_MS, performance.now() - began);
    if (result !== TIMED_OUT || leftMs <= 0) return result;
    // Loaded here, because a watchdog that fired while it was loading would leave the module broken.
    re2 ??= (createRequire(import.meta.url)('re2js') as { RE2JS: typeof RE2JS }).RE2JS;
    began = performance.now();
    preferLinear = true;
    try {
      return watchedFairly(leftMs, work);
    } finally {
      preferLinear = false;
      leftMs -= performance.now() - began;
    }
  };
}

/** A regular expression for use inside `matchingLimit`. Its flags may be `u`, or any of `i` and `s`. */
export class Pattern {
  readonly #native: RegExp;
  readonly #mostSteps: (text: string) => number;
  readonly #weight: number;
  #isCompiled = false;
  /** The rows of a catalogue repeat their values, and each would otherwise need a watchdog. */
  #lastMatched?: string;
  /** Stays true if the watchdog stops the native engine, so that later texts do not wait for it again. */
  #wasStopped = false;
  #linear?: LinearPattern;

  /** Throws if the pattern is not valid, or neither engine can take it. */
  constructor(source: string, flags: string) {
    if (source.length > MAX_PATTERN_CHARS || source.split(/\\p\{/i).length > MAX_PROPERTY_ESCAPES + 1) {
      throw new RangeError(
        `A pattern may have ${MAX_PATTERN_CHARS} characters and ${MAX_PROPERTY_ESCAPES} \\p escapes.`,
      );
    }
    this.#native = new RegExp(source, flags);
    const tokens = tokensOf(this.#native);
    this.#weight = compileWeight(tokens);
    if (this.#weight > MAX_NATIVE_WEIGHT && tokens.some(needsNative)) {
      throw new RangeError('A pattern with lookaround or a backreference has too many classes and groups.');
    }
    this.#mostSteps = this.#weight > MAX_NATIVE_WEIGHT ? () => Infinity : backtrackingBound(this.#native);
  }

  test(text: string): boolean {
    if (text === this.#lastMatched) return true;
    const matches = this.#useLinear(text, (linear) => linear.test(text)) ?? this.#exec(this.#native, text) !== null;
    if (matches && text.length < 256) this.#lastMatched = text;
    return matches;
  }

  exec(text: string): RegExpExecArray | null {
    const start = this.#useLinear(text, (linear) => linear.search(text));
    if (start === undefined) return this.#exec(this.#native, text);
    if (start < 0) return null;
    // The engines agree on where a match starts, but not on what a repeated group captures.
    return this.#exec(Object.assign(new RegExp(this.#native, `${this.#native.flags}y`), { lastIndex: start }), text);
  }

  /** Ajv tells patterns apart by this. */
  toString(): string {
    return this.#native.toString();
  }

  #exec(regExp: RegExp, text: string): RegExpExecArray | null {
    if (this.#weight > MAX_NATIVE_WEIGHT) giveUp();
    const before = this.#wasStopped;
    this.#wasStopped = true;
    const match = regExp.exec(text);
    this.#isCompiled = true;
    this.#wasStopped = before;
    return match;
  }

  /** Returns undefined if the native engine should match this text. */
  #useLinear<T>(text: string, use: (pattern: LinearPattern) => T): T | undefined {
    if (!this.#isCompiled) spend(this.#weight * 100_000);
    const steps = this.#mostSteps(text);
    spend(steps);
    if (!re2 || !(preferLinear || this.#wasStopped) || steps < FEW_STEPS) return undefined;
    // Taken out while it is in use, so that one whose caches the watchdog left half built is never used again.
    const linear = this.#linear ?? new LinearPattern(re2, this.#native);
    this.#linear = undefined;
    const result = use(linear);
    this.#linear = linear;
    return result;
  }
}

/**
 * Matches in linear time with RE2, or returns undefined if RE2 cannot. RE2 reads classes, escapes and case differently,
 * so it gets only the pattern's structure. Each character of the pattern becomes the list of the text's characters that
 * JavaScript accepts there, and the characters outside ASCII are renumbered so that each is one code unit.
 */
export class LinearPattern {
  #compiled?: { others: string; program: RE2JS | undefined };

  constructor(
    private readonly engine: typeof RE2JS,
    private readonly regExp: RegExp,
  ) {}

  test(text: string): boolean | undefined {
    const { program, renumbered } = this.#prepare(text);
    return program?.test(renumbered);
  }

  /** Returns the index of the first match, or -1. */
  search(text: string): number | undefined {
    const { program, renumbered } = this.#prepare(text);
    const matcher = program?.matcher(renumbered);
    if (!matcher?.find()) return matcher && -1;
    return this.regExp.unicode ? Array.from(text).slice(0, matcher.start()).join('').length : matcher.start();
  }

  #prepare(text: string): { program: RE2JS | undefined; renumbered: string } {
    const codes = new Map<string, string>();
    const renumbered = text.replace(this.regExp.unicode ? /[\x80-\u{10ffff}]/gu : /[\x80-\uffff]/g, (char) => {
      if (!codes.has(char)) codes.set(char, String.fromCharCode(FIRST_NON_ASCII + codes.size));
      return codes.get(char) ?? char;
    });
    if (FIRST_NON_ASCII + codes.size > 0xd800) return { program: undefined, renumbered };
    const others = [...codes.keys()].join(' ');
    if (this.#compiled?.others !== others) {
      this.#compiled = { others, program: this.#compile([...ASCII, ...codes.keys()]) };
    }
    return { program: this.#compiled.program, renumbered };
  }

  #compile(alphabet: readonly string[]): RE2JS | undefined {
    const tokens = tokensOf(this.regExp);
    if (tokens.some(needsNative)) return undefined;
    const translated = tokens.map((token) => {
      if (token[0] === '(') return '(?:';
      // RE2 reads a count with a leading zero as plain text.
      if (QUANTIFIER.test(token)) return token.replace(/\d+/g, (count) => String(Number(count)));
      if (['^', '$', '|', ')', '\\b'].includes(token)) return token;
      const atom = new RegExp(`^${token}$`, this.regExp.flags);
      const accepted = alphabet.flatMap((char, code) => (atom.test(char) ? `\\x{${code.toString(16)}}` : []));
      // No renumbered text holds U+FFFF.
      return `[${accepted.join('') || '\\x{ffff}'}]`;
    });
    try {
      return this.engine.compile(translated.join(''));
    } catch {
      // RE2 repeats a group at most 1,000 times.
      return undefined;
    }
  }
}

function needsNative(token: string): boolean {
  return IRREGULAR.test(token) || NATIVE_ONLY.test(token);
}
