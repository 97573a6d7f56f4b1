/** The fixed limits of the API. docs/api.md lists them. */
export const LIMITS = {
  bodyBytes: 1024 * 1024,
  largeInputBytes: 512 * 1024,
  largeRuns: 64,
  jsonDepth: 64,
  messageChars: 100_000,
  briefChars: 10_000,
  catalogueProducts: 200_000,
  catalogueBytes: 200 * 1024 * 1024,
  callsPerTurn: 1000,
  delegationDepth: 5,
  childRuns: 500,
  toolResultChars: 100_000,
} as const;
