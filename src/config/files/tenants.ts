import { join } from 'node:path';
import type { ModelOptions } from '../../schemas/model.js';
import type { Contact } from '../../schemas/sales.js';
import type { Snapshot } from '../config.js';
import { parseModel } from '../env/models.js';
import { invalid, type Loaded, parseDocument } from './document.js';
import type { FileRef, Folder } from './folder.js';
import { NAME, NAME_RULE, TenantFile } from './schemas.js';
import { coerce, schemaIssues } from './validate.js';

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
  contact?: Contact;
  currency: string;
  default_formats: string[];
  /** The path of the tenant's folder. */
  folder: string;
  /** The first of `CATALOGUES` that the folder has. */
  catalogue?: FileRef;
  /** `vocabulary.yaml`, which extends the built-in ranker's terms. */
  vocabulary?: FileRef;
}

export const CATALOGUES = ['products.csv', 'products.json', 'products.xlsx'];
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
    if (!isFolder && SHEET.test(slug)) {
      warnings.push(`tenants/${slug} is not read. Each tenant has a folder, as in tenants/<name>/products.csv.`);
    }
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
    const [inUse, ...unused] = CATALOGUES.filter((name) => names.includes(name));
    if (unused.includes('products.xlsx')) {
      warnings.push(
        `tenants/${slug}/products.xlsx is not read, because ${inUse} is. Remove that file to use the workbook.`,
      );
    }
    for (const name of names) {
      const looksMisnamed = /^(tenant|products|vocabulary)\.[^~]+$/i.test(name) || (!inUse && SHEET.test(name));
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
  // A workbook beside a CSV or JSON file is usually its source, so it is no conflict.
  const [catalogue, second] = CATALOGUES.filter((name) => names.includes(name));
  if (second === 'products.json')
    return { ok: false, problem: `${dir} has both ${catalogue} and ${second}. Keep one.` };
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
    contact: contactOf(file.contact),
    folder: join(folder.root, dir),
    currency: file.currency?.toUpperCase() ?? 'USD',
    default_formats: file.default_formats ?? [],
    catalogue: catalogue === undefined ? undefined : folder.ref(`${dir}/${catalogue}`),
    vocabulary: names.includes(VOCABULARY) ? folder.ref(`${dir}/${VOCABULARY}`) : undefined,
  };
  return { ok: true, value };
}

/** A line of text is taken as an e-mail address or a URL if it is one, and otherwise as a name. */
function contactOf(written: TenantFile['contact']): Contact | undefined {
  const line = typeof written === 'string' ? written.trim() : '';
  const kind = /^[^\s@/]+@[^\s@/]+$/.test(line) ? 'email' : /^https?:\/\/\S+$/.test(line) ? 'url' : 'name';
  const given: Contact = typeof written === 'string' ? { [kind]: line } : (written ?? {});
  const entries = (['name', 'email', 'phone', 'url'] as const).flatMap((key) =>
    given[key]?.trim() ? [[key, given[key].trim()]] : [],
  );
  return entries.length > 0 ? (Object.fromEntries(entries) as Contact) : undefined;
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
