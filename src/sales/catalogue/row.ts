import type { JsonObject } from '../../schemas/json.js';
import type { Column } from './columns.js';

export interface Cell {
  column: Column;
  /** Text from a sheet; any value from JSON. */
  value: unknown;
}

export interface Row {
  /** As a spreadsheet numbers it; in JSON, the product's position from 1. */
  row: number;
  cells: Cell[];
  /** The product as a JSON file wrote it. */
  source?: JsonObject;
}

/** A fault that leaves no row to be trusted. */
export class BadFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** A fault that costs one row. The message is a sentence's predicate, to follow the value. */
export class BadValue extends Error {}

/** A value with two readings, between which the rest of the file may yet decide. */
export class Unsettled extends Error {}
