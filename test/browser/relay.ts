import { createServer, type IncomingHttpHeaders, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

const PREFIX = '/behind/proxy';
export const ERROR_PAGE = '<html><head><title>502 Bad Gateway</title></head><body><h1>Oops</h1></body></html>';

/** A proxy on loopback that serves the service under a prefix, and can lose replies. */
export async function openRelay(target: string) {
  const streams = new Set<ServerResponse>();
  const seen: { path: string; headers: IncomingHttpHeaders }[] = [];
  const server = createServer((incoming, response) => {
    const { method, headers } = incoming;
    if (!incoming.url!.startsWith(`${PREFIX}/`)) return void response.writeHead(404).end();
    const path = incoming.url!.slice(PREFIX.length);
    seen.push({ path, headers });
    const onward = request(relay.target + path, { method, headers }, (reply) => {
      if (relay.loses?.test(path)) {
        if (!relay.errorPage) return void response.destroy();
        return void response.writeHead(relay.errorPage, { 'content-type': 'text/html' }).end(ERROR_PAGE);
      }
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      if (reply.headers['content-type']?.includes('event-stream')) streams.add(response);
      reply.pipe(response);
    });
    onward.on('error', () => response.destroy());
    response.on('close', () => {
      streams.delete(response);
      onward.destroy();
    });
    incoming.pipe(onward);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const relay = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`,
    /** The service's address, which a restart changes. */
    target,
    seen,
    streams,
    /** Requests to these paths reach the service, and their replies are lost. */
    loses: undefined as RegExp | undefined,
    /** If set, a lost reply is replaced by a web page with this status. */
    errorPage: undefined as number | undefined,
    cutStreams: () => streams.forEach((response) => response.destroy()),
  };
  return relay;
}
