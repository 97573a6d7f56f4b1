import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Receives OTLP over HTTP on loopback, and decodes the protobuf without the SDK. */
export async function otlpReceiver() {
  const requests: Pick<IncomingMessage, 'url' | 'headers'>[] = [];
  const bodies: Buffer[] = [];
  const receiver = { url: '', status: 200, requests, bodies, spans: () => bodies.flatMap(readSpans) };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    requests.push({ url: request.url, headers: request.headers });
    if (receiver.status === 200) bodies.push(body);
    response.writeHead(receiver.status, { 'content-type': 'application/x-protobuf' }).end();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return receiver;
}

/** The numbers are those of the fields in OTLP's trace.proto. */
function readSpans(request: Buffer) {
  return field(request, 1).flatMap((resourceSpans) =>
    field(resourceSpans, 2)
      .flatMap((scopeSpans) => field(scopeSpans, 2))
      .map((span) => ({
        resource: attributes(field(field(resourceSpans, 1)[0], 1)),
        trace: field(span, 1)[0].toString('hex'),
        id: field(span, 2)[0].toString('hex'),
        parent: field(span, 4)[0]?.toString('hex'),
        name: String(field(span, 5)[0]),
        attributes: attributes(field(span, 9)),
        failed: field(span, 15).some((status) => field(status, 3)[0] === 2),
      })),
  );
}

function attributes(pairs: Buffer[]) {
  const valueOf = (any: Buffer) => field(any, 1)[0]?.toString() ?? field(any, 3)[0] ?? field(any, 4)[0]?.readDoubleLE();
  return Object.fromEntries(pairs.map((pair) => [String(field(pair, 1)[0]), valueOf(field(pair, 2)[0])]));
}

/** Each value of one field: a number for a varint, and otherwise its bytes. */
function field(message: Buffer, wanted: number): any[] {
  let at = 0;
  const varint = (): number => (message[at]! < 128 ? message[at++]! : message[at++]! - 128 + 128 * varint());
  const bytes = (length: number) => message.subarray(at, (at += length));
  const values = [];
  while (at < message.length) {
    const tag = varint();
    const type = tag & 7;
    const value = type === 0 ? varint() : bytes(type === 2 ? varint() : type === 1 ? 8 : 4);
    if (tag >> 3 === wanted) values.push(value);
  }
  return values;
}
