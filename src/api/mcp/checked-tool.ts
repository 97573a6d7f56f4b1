import type { Static, TObject } from '@sinclair/typebox';
import { ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { CallContext, OfferedTool, ToolReply } from './offer.js';

/** A tool whose arguments are checked against the schema that it lists. */
export function checkedTool<S extends TObject>(
  listing: Omit<OfferedTool, 'call' | 'inputSchema'> & { inputSchema: S },
  call: (args: Static<S>, context: CallContext) => Promise<ToolReply> | ToolReply,
): OfferedTool {
  return {
    ...listing,
    async call(given, context) {
      // Models write null for an argument that they mean to leave out.
      const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
      const problem = compileSchema(listing.inputSchema)(args);
      if (problem) throw new ServiceError('invalid_request', `Invalid arguments for ${listing.name}: ${problem}.`);
      return call(args, context);
    },
  };
}
