// The files that go with a message: reading them to be sent, and downloading them from a run.
import type { JSX } from 'preact';
import type { Attachment, Run, RunRequest } from '../../schemas/run.js';
import { ApiError, request } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { bytes } from '../format.js';
import { Icon } from '../ui/icon.js';
import { Failure } from '../ui/states.js';

type Upload = NonNullable<RunRequest['attachments']>[number];

/** Says why these files cannot go with one message, before any is read. */
export function problemWith(files: readonly File[]): string | undefined {
  if (files.length > 20) return 'A message takes up to 20 files.';
  const total = files.reduce((sum, file) => sum + file.size, 0);
  return total > 20 * 2 ** 20 ? `A message takes up to 20 MiB of files, and these are ${bytes(total)}.` : undefined;
}

export function toUpload(file: File): Promise<Upload> {
  // A browser goes by the extension: Windows calls a CSV file an Excel one. The service checks that the rest is text.
  const isKnown = /^(?:text\/|image\/(?:png|jpeg|webp|gif)$|application\/(?:pdf|json|xml)$)/.test(file.type);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener('load', () => {
      const url = reader.result as string;
      resolve({
        name: file.name,
        media_type: isKnown ? file.type : 'text/plain',
        data: url.slice(url.indexOf(',') + 1 || url.length),
      });
    });
    reader.addEventListener('error', () => {
      reject(new ApiError(`${file.name} could not be read. Remove it, and attach it again.`, 400));
    });
    reader.readAsDataURL(file);
  });
}

export function Attachments({ run }: { run: Run }): JSX.Element | null {
  const action = useAction();
  if (run.attachments.length === 0) return null;

  function download({ id, name }: Attachment): void {
    action.start(async (signal) => {
      // A plain link could not send the token. The type keeps the browser from ever showing the file as a page.
      const response = await request(`runs/${run.run_id}/attachments/${id}`, { signal });
      const href = URL.createObjectURL(new Blob([await response.blob()], { type: 'application/octet-stream' }));
      Object.assign(document.createElement('a'), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }

  return (
    <>
      <ul class="files" aria-label="Attachments">
        {run.attachments.map((attachment) => (
          <li key={attachment.id}>
            <button type="button" onClick={() => download(attachment)}>
              <Icon name="attach" />
              <span class="unseen">Download</span>
              <span class="one-line">{attachment.name}</span>
              <span class="aside">{bytes(attachment.size)}</span>
            </button>
          </li>
        ))}
      </ul>
      <Failure title="The file was not downloaded" error={action.error} />
    </>
  );
}
