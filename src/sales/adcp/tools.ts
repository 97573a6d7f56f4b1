import { toServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { parseExactJson, stringifyJson } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Inventory } from '../inventories.js';
import { getProducts } from './get-products.js';
import { listFormats } from './list-formats.js';
import { AdcpError, CapabilitiesRequest, type Envelope, FormatsRequest, ProductsRequest } from './protocol.js';

const MAJOR = 3;
const LATEST = '3.1';
const VERSIONS = ['3.0', LATEST];

/** One AdCP task, served as an MCP tool. `call` validates its arguments, and returns errors in AdCP's format. */
export interface AdcpTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  call(
    args: JsonObject,
    signal: AbortSignal,
  ): Promise<{ isError: boolean; text: string; structuredContent: JsonObject }>;
}

interface SellerContext {
  agentUrl: string;
  /** Called for each request, because an MCP session can outlive a version of the catalogue. */
  inventory(): Promise<Inventory>;
  log: Logger;
}

interface Task {
  name: string;
  description: string;
  inputSchema: JsonObject;
  /** `request` has been validated against `inputSchema`. */
  answer(
    request: JsonObject,
    inventory: Inventory,
    agentUrl: string,
    signal: AbortSignal,
  ): JsonObject | Promise<JsonObject>;
}

const TASKS: Task[] = [
  {
    name: 'get_adcp_capabilities',
    description: 'Says which AdCP versions and buying modes this seller supports, and what it sells.',
    inputSchema: CapabilitiesRequest,
    answer: capabilities,
  },
  {
    name: 'get_products',
    description:
      'Finds advertising products: ranked for a campaign brief, each with its reason; refined from earlier ones; or all of them.',
    inputSchema: ProductsRequest,
    answer: getProducts,
  },
  {
    name: 'list_creative_formats',
    description: "Lists the creative formats that this seller's products take.",
    inputSchema: FormatsRequest,
    answer: listFormats,
  },
];

/** Returns one tenant's AdCP product discovery tools. */
export function adcpTools(seller: SellerContext): AdcpTool[] {
  return TASKS.map((task) => ({
    name: task.name,
    description: task.description,
    inputSchema: task.inputSchema,
    async call(args, signal) {
      const request = withoutBlanks(args);
      for (const key of ['filters', 'pagination', 'targeting_overlay']) {
        if (isJsonObject(args[key])) request[key] = withoutBlanks(args[key]);
      }
      if (Array.isArray(args.refine))
        request.refine = args.refine.map((entry: unknown) => (isJsonObject(entry) ? withoutBlanks(entry) : entry));
      const body = await perform(task, request, seller, signal);
      const text = stringifyJson({
        status: body instanceof AdcpError ? 'failed' : 'completed',
        adcp_version: typeof args.adcp_version === 'string' && /^3\.0\b/.test(args.adcp_version) ? '3.0' : LATEST,
        ...(body instanceof AdcpError ? { adcp_error: body, errors: [body] } : body),
        context: isJsonObject(args.context) ? args.context : undefined,
      });
      return { isError: body instanceof AdcpError, text, structuredContent: parseExactJson(text) as JsonObject };
    },
  }));
}

/** Python clients write null for a field that is not set, and models and forms write a blank. */
function withoutBlanks(object: JsonObject): JsonObject {
  const isBlank = (value: unknown): boolean => value === null || (typeof value === 'string' && value.trim() === '');
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isBlank(value)));
}

async function perform(
  task: Task,
  args: JsonObject,
  seller: SellerContext,
  signal: AbortSignal,
): Promise<JsonObject | AdcpError> {
  try {
    checkVersion(args);
    const problem = compileSchema(task.inputSchema)(args);
    if (problem) throw new AdcpError('INVALID_REQUEST', `${problem}.`);
    return await task.answer(args, await seller.inventory(), seller.agentUrl, signal);
  } catch (error) {
    if (error instanceof AdcpError) return error;
    signal.throwIfAborted();
    const failure = toServiceError(error);
    if (failure.status >= 500) {
      const { cause, providerText } = failure.details;
      seller.log.error({ task: task.name, agent: seller.agentUrl, err: cause, providerText }, failure.message);
    }
    return AdcpError.from(failure);
  }
}

/** Runs before schema validation, because a request of another major version may have a different shape. */
function checkVersion({ adcp_version: release, adcp_major_version: major }: Envelope): void {
  const majors = [typeof release === 'string' ? Number.parseInt(release, 10) : NaN, major];
  const other = majors.find((pinned) => Number.isInteger(pinned) && pinned !== MAJOR);
  if (other === undefined) return;
  throw new AdcpError('VERSION_UNSUPPORTED', `AdCP ${other} is not supported. Use ${VERSIONS.join(' or ')}.`, {
    details: { supported_versions: VERSIONS, supported_majors: [MAJOR] },
  });
}

function capabilities({ protocols }: CapabilitiesRequest, { tenant, portfolio }: Inventory): JsonObject {
  const mediaBuy = {
    buying_modes: ['brief', 'wholesale', 'refine'],
    portfolio: {
      publisher_domains: [...portfolio.domains.keys()],
      description: tenant.contact
        ? `${tenant.name}. To book, contact ${Object.values(tenant.contact).join(', ')}`
        : tenant.name,
      primary_channels: portfolio.channels,
      primary_countries: portfolio.countries,
    },
  };
  return {
    adcp: { major_versions: [MAJOR], supported_versions: VERSIONS, idempotency: { supported: false } },
    supported_protocols: ['media_buy'],
    // AdCP 3.0 requires a billing party of every media seller. `operator` is the buyer itself, as in a direct sale.
    account: { required_for_products: false, supported_billing: ['operator'] },
    media_buy: (protocols?.includes('media_buy') ?? true) ? mediaBuy : undefined,
    wholesale_feed_versioning: { supported: true },
    ext: tenant.contact && { agent_runner: { contact: tenant.contact } },
  };
}
