import fc from 'fast-check';

/** Any JSON number, as text. */
export const jsonNumber = fc.oneof(
  fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n }).map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.stringMatching(/^-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?(?:[eE][+-]?\d{1,3})?$/, { size: 'medium' }),
);

/** Returns one spelling for each value, by integer arithmetic. */
export function valueOf(literal: string) {
  const [mantissa = '', exponent = '0'] = literal.toLowerCase().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  let [digits, power] = [BigInt(whole + fraction), Number(exponent) - fraction.length];
  if (digits === 0n) return '0';
  for (; digits % 10n === 0n; power++) digits /= 10n;
  return `${digits}e${power}`;
}
