import type { ModelOptions } from '../../schemas/model.js';
import type { Snapshot } from '../config.js';
import { parseModel } from '../env/models.js';
import { invalid, type Loaded, parseDocument } from './document.js';
import type { FileRef, Folder } from './folder.js';
import { coerce, NAME, NAME_RULE, schemaIssues, TenantFile } from './schemas.js';

export interface TenantDefinition {
  slug: string;
  name: string;
  /** `provider:name`, or `builtin`. */
  model: string;
  model_options: ModelOptions;
  embedding_model?: string;
  prompt_override?: string;
  timeout_ms: number;
  fallback: boolean;
  public: boolean;
  publisher_domain?: string;
  currency: string;
  default_formats: string[];
  /** `products.csv` or `products.json`. */
  catalogue?: FileRef;
  /** `vocabulary.yaml`, which extends the built-in ranker's terms. */
  vocabulary?: FileRef;
}

const CATALOGUES = ['products.csv', 'products.json'];
const VOCABULARY = 'vocabulary.yaml';
const SETTINGS = 'tenant.json';
const SHEET = /\.(csv|tsv|xlsx?|ods|numbers|json)$/i;

/** Each folder under `tenants/` is a tenant. Catalogues can be large, so they are not read here. */
export function loadTenants(folder: Folder, rankModel: string): Pick<Snapshot, 'tenants' | 'problems' | 'warnings'> {
  const tenants = new Map<string, Loaded<TenantDefinition>>();
  const top = folder.list('tenants');
  const problems = top.problem ? [top.problem] : [];
  const warnings: string[] = [];
  for (const slug of top.names) {
    const { names, isFolder, problem } = folder.list(`tenants/${slug}`);
    if (!isFolder) continue;
    if (!NAME.test(slug)) {
      problems.push(`tenants/${slug}: a tenant's name is ${NAME_RULE}. Rename the folder.`);
      continue;
    }
    const tenant: Loaded<TenantDefinition> = problem
      ? { ok: false, problem }
      : loadTenant(slug, names, folder, rankModel);
    tenants.set(slug, tenant);
    if (!tenant.ok) problems.push(tenant.problem);
    else problems.push(...modelProblems(tenant.value));
    const hasCatalogue = CATALOGUES.some((name) => names.includes(name));
    for (const name of names) {
      const looksMisnamed = /^(tenant|products|vocabulary)\.[^~]+$/i.test(name) || (!hasCatalogue && SHEET.test(name));
      if (looksMisnamed && ![SETTINGS, VOCABULARY, ...CATALOGUES].includes(name)) {
        warnings.push(
          `tenants/${slug}/${name} is not read. A tenant's files are ${SETTINGS}, ${CATALOGUES.join(' or ')}, and ${VOCABULARY}.`,
        );
      }
    }
  }
  return { tenants, problems, warnings };
}

function loadTenant(
  slug: string,
  names: readonly string[],
  folder: Folder,
  rankModel: string,
): Loaded<TenantDefinition> {
  const dir = `tenants/${slug}`;
  const catalogues = CATALOGUES.filter((name) => names.includes(name));
  if (catalogues.length > 1) return { ok: false, problem: `${dir} has both ${CATALOGUES.join(' and ')}. Keep one.` };
  const read: Loaded<TenantFile> = names.includes(SETTINGS)
    ? folder.read(`${dir}/${SETTINGS}`, parseTenantFile)
    : { ok: true, value: {} };
  if (!read.ok) return read;
  const file = read.value;
  const value: TenantDefinition = {
    slug,
    name: file.name?.trim() || slug,
    model: file.model?.trim() || rankModel,
    model_options: file.model_options ?? {},
    embedding_model: file.embedding_model?.trim() || undefined,
    prompt_override: file.prompt_override?.trim() ? file.prompt_override : undefined,
    timeout_ms: file.timeout_ms ?? 30_000,
    fallback: file.fallback ?? false,
    public: file.public ?? false,
    publisher_domain: file.publisher_domain?.trim() || undefined,
    currency: file.currency?.toUpperCase() ?? 'USD',
    default_formats: file.default_formats ?? [],
    catalogue: catalogues[0] === undefined ? undefined : folder.ref(`${dir}/${catalogues[0]}`),
    vocabulary: names.includes(VOCABULARY) ? folder.ref(`${dir}/${VOCABULARY}`) : undefined,
  };
  return { ok: true, value };
}

function parseTenantFile(label: string, text: string): Loaded<TenantFile> {
  const document = parseDocument(label, text);
  if (!document.ok) return document;
  const file = coerce(TenantFile, document.value.value);
  const issues = schemaIssues(TenantFile, file);
  return issues.length > 0 ? invalid(document.value, issues) : { ok: true, value: file as TenantFile };
}

/** These problems do not stop the tenant from loading, because a request reports them as `ai_config_error`. */
function modelProblems({ slug, model, embedding_model }: TenantDefinition): string[] {
  const providerEmbedder = embedding_model?.startsWith('local:') ? undefined : embedding_model;
  return [model === 'builtin' ? undefined : model, providerEmbedder].flatMap((name) => {
    const parsed = name === undefined ? undefined : parseModel(name);
    return typeof parsed === 'string' ? `tenants/${slug}/${SETTINGS}: ${parsed}` : [];
  });
}
