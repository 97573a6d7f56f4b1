// Preloaded into a service, this shifts `Date.now` by the milliseconds in the file that CLOCK_FILE names.
import { readFileSync } from 'node:fs';

const realNow = Date.now;
const read = () => Number(readFileSync(process.env.CLOCK_FILE, 'utf8'));
let offset = read();
setInterval(() => (offset = read()), 10).unref();
Date.now = () => realNow() + offset;
