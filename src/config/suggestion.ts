import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean 'x'?`, or nothing when no name is near. */
export function suggestion(name: string, known: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
  const wanted = plain(name.slice(0, 100));
  const names = known.map(plain);
  const nearest = names.length > 0 ? closest(wanted, names) : '';
  const isNear = distance(wanted, nearest) <= Math.max(2, wanted.length / 3);
  const related = (other: string): boolean => wanted.length > 3 && (other.includes(wanted) || wanted.includes(other));
  const found = known[isNear ? names.indexOf(nearest) : names.findIndex(related)];
  return found === undefined ? '' : ` Did you mean '${found}'?`;
}
