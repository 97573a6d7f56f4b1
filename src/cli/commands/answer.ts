// `answer`: what a run's owner does when the run asks for input.
import { type Command, Option } from 'commander';
import { conflict, ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { InputRequest, InputResponse, Run } from '../../schemas/run.js';
import { type Context, jsonObject, readText, URL_OPTION, validate } from '../command.js';
import { describeAsking, reportRun } from '../run-report.js';

interface AnswerOptions {
  request?: string;
  content?: JsonObject;
  accept?: boolean;
  decline?: boolean;
  user?: string;
  url?: string;
}

export function answerCommand(program: Command, context: Context): void {
  program
    .command('answer')
    .description('answer a run that awaits input; without a run, list what all such runs ask')
    .argument('[run]', "the run's id")
    .argument('[answer...]', 'the answer to a question, or - to read it from stdin')
    .option('--request <id>', "the request to answer (default: the run's only one)")
    .option('--content <json>', "a form's values", jsonObject)
    .option('--accept', 'say that you have opened the address')
    .addOption(new Option('--decline', 'give no answer; the run continues').conflicts(['content', 'accept']))
    .option('--user <id>', 'act as this end user')
    .option(...URL_OPTION)
    .action(async (runId: string | undefined, words: string[], options: AnswerOptions, command: Command) => {
      const { url, user, request: id, content, accept, decline } = options;
      const hasAnswer = words.length > 0 || content !== undefined || accept === true || decline === true;
      if (runId === undefined && (hasAnswer || id !== undefined)) command.error('error: name the run to answer');
      if (words.length > 0 && (content || decline))
        command.error('error: give one of an answer, --content and --decline');
      const { ResponsesRequest } = await import('../../schemas/run.js');
      const { listAll, openClient } = await import('../client.js');
      const given = words.length > 0 ? { answer: await readText(words) } : content;
      const client = await openClient(context, url, user);
      if (runId === undefined) {
        const waiting = [
          ...(await listAll(client, { status: 'awaiting_input' })),
          ...(await listAll(client, { status: 'awaiting_approval' })),
        ];
        const runs = waiting.filter((run) => run.input_requests.length > 0);
        context.out.result({ runs }, runs.flatMap(describeAsking));
        if (runs.length === 0) context.out.note('No run awaits input.');
        return;
      }

      let run = await client.getRun(runId);
      if (hasAnswer) {
        const requestId = id ?? onlyRequest(run).id;
        // A form whose fields are all optional would take the words as a field of its own, and go on with its defaults.
        if (words.length > 0 && run.input_requests.some((each) => each.id === requestId && each.kind === 'form'))
          throw new ServiceError(
            'invalid_request',
            `Request '${requestId}' is a form. Give its values with --content.`,
          );
        const response: InputResponse = {
          id: requestId,
          action: decline ? 'decline' : 'accept',
          content: given,
        };
        run = await client.answer(runId, await validate(ResponsesRequest, { responses: [response] }));
      } else if (run.input_requests.length === 0) throw notAsking(run);
      await reportRun(context, client, run, options);
    });
}

function onlyRequest(run: Run): InputRequest {
  const [first, ...others] = run.input_requests;
  if (!first) throw notAsking(run);
  if (others.length === 0) return first;
  const ids = run.input_requests.map(({ id }) => id).join(', ');
  throw new ServiceError('invalid_request', `This run has several requests. Add --request with one of: ${ids}.`);
}

function notAsking({ status, run_id }: Run): ServiceError {
  return conflict('not_pending', `This run awaits no input: it is ${status}.`, run_id);
}
