import { ServiceError } from '../errors.js';

/** Reads the query parameter `name`. A time with no offset is UTC. A `+` that was not escaped in a URL arrives as a space. */
export function parseTime(name: string, text: string): number {
  const [, date, time = '00:00', offset = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+ ]\d\d:\d\d)?)?$/.exec(text.toUpperCase()) ?? [];
  const ms = Date.parse(`${date}T${time}${offset.replace(' ', '+')}`);
  // Date.parse takes 30 February for a day in March.
  if (!Number.isNaN(ms) && new Date(`${date}`).toISOString().startsWith(`${date}`)) return ms;
  const message = `'${name}' must be a date or a time in ISO 8601, such as 2027-01-31 or 2027-01-31T09:30:00Z.`;
  throw new ServiceError('invalid_request', message);
}
