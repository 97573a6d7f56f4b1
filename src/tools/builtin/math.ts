import { ExactNumber } from '../../lib/json.js';
import type { LocalServer, LocalTool } from '../tool.js';

export const mathServer: LocalServer = {
  name: 'math',
  tools: [
    operation('add', 'Adds two numbers.', (a, b) => a + b),
    operation('multiply', 'Multiplies two numbers.', (a, b) => a * b),
  ],
};

function operation(name: string, description: string, apply: (a: number, b: number) => number): LocalTool {
  return {
    name,
    description,
    inputSchema: {
      type: 'object',
      properties: { a: { type: 'number' }, b: { type: 'number' } },
      required: ['a', 'b'],
      additionalProperties: false,
    },
    repeatable: true,
    readOnly: true,
    run({ a, b }) {
      const long = [a, b].find((operand) => operand instanceof ExactNumber && /^-?\d+$/.test(operand.text));
      if (long instanceof ExactNumber) throw new Error(`${long.text} has too many digits to calculate with exactly.`);
      const result = apply(Number(a), Number(b));
      if (!Number.isFinite(result)) throw new Error('The result is too large to represent.');
      // Digits after the 15th are floating-point error, as in 0.1 + 0.2.
      return String(Number.isInteger(result) ? result : Number(result.toPrecision(15)));
    },
  };
}
