// Runs before each test file. The service shares the tests' process, so a test that forgets to point it at a fake
// provider would call the real one. This removes any proxy, and makes every host name but localhost fail to resolve.
import dns from 'node:dns';
import { isIP } from 'node:net';

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

const { lookup } = dns;

function lookupLocalhost(hostname: string, ...rest: any[]) {
  if (hostname === 'localhost' || isIP(hostname)) return Reflect.apply(lookup, dns, [hostname, ...rest]);
  const error = new Error(`getaddrinfo ENOTFOUND ${hostname} (tests may resolve only localhost)`);
  process.nextTick(rest.at(-1), Object.assign(error, { code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname }));
}

if (lookup.name !== lookupLocalhost.name) Object.assign(dns, { lookup: lookupLocalhost });
