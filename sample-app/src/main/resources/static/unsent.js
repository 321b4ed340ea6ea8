// The notices of files that are not stored. Each offers to send its files, and lists a file only while that is true.
import { dismiss, isShown, notify } from './notices.js';

const offers = new Set();

/** Shows a notice about some uploads. Without a problem it lists their names, and without `send` it has no Retry. */
export function offer(uploads, subject, problem, send) {
  show({ uploads, subject, problem, send });
}

/** Takes the uploads that pass a test out of the notices. */
export function withdraw(test) {
  for (const each of [...offers]) {
    if (!isShown(each)) {
      offers.delete(each);
    } else if (each.uploads.some(test)) {
      each.uploads = each.uploads.filter((upload) => !test(upload));
      show(each);
    }
  }
}

function show(each) {
  const { uploads, subject, problem, send } = each;
  if (uploads.length === 0) {
    dismiss(each);
  } else {
    offers.add(each);
    const message = problem ?? uploads.map(({ file }) => file.name).join(', ');
    notify(each, subject, message, { retry: send && (() => send(uploads)) });
  }
}
