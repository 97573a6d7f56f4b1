// Writes openapi/openapi.json as the built service serves it.
import { writeFile } from 'node:fs/promises';
import { withSampleService } from './sample-service.mjs';

const document = await withSampleService({}, async (url) => (await fetch(`${url}/openapi.json`)).json());
await writeFile(new URL('../openapi/openapi.json', import.meta.url), `${JSON.stringify(document, null, 2)}\n`);
