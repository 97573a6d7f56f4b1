// Preloaded into the suite, whose mock servers name no host and would otherwise listen on every interface.
import dns from 'node:dns';
import { Server } from 'node:net';

// oxlint-disable-next-line typescript/unbound-method
const { listen } = Server.prototype;

Server.prototype.listen = function (port, ...rest) {
  if (typeof port !== 'number') throw new Error('Only listen(port) can be confined to loopback.');
  // The suite reads its port straight after this call, but with a host Node binds only once it has looked that up.
  const { lookup } = dns;
  dns.lookup = (address, _options, found) => found(null, [{ address, family: 4 }]);
  try {
    return listen.call(this, port, '127.0.0.1', ...rest.filter((argument) => typeof argument === 'function'));
  } finally {
    dns.lookup = lookup;
  }
};
