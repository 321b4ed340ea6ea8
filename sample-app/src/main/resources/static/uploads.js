// Uploads, one at a time, which leaves the browser's few connections free for the chart.
import { refresh, showNewest } from './files.js';
import { send } from './http.js';
import { notify } from './notices.js';

const picker = document.getElementById('picker');
const panel = document.getElementById('batch');
const progress = panel.querySelector('progress');
const cancel = document.getElementById('cancel');
const summary = document.getElementById('batch-summary');

/** The uploads in progress. Files that are added meanwhile join them. */
let batch = null;

function enqueue(files) {
  if (files.length === 0) return;
  const running = batch !== null;
  batch ??= { files: [], index: 0, stored: 0, bytes: 0, bytesDone: 0, share: 0, stop: new AbortController() };
  for (const file of files) {
    batch.files.push(file);
    batch.bytes += weight(file);
  }
  if (running) {
    show();
  } else {
    showNewest();
    run(batch);
  }
}

/** An empty file moves the bar too. */
const weight = (file) => file.size + 1;

async function run(mine) {
  for (; mine === batch && mine.index < mine.files.length; mine.index++) {
    const file = mine.files[mine.index];
    mine.share = 0;
    show();
    if (await upload(file, mine)) {
      mine.stored++;
      refresh();
    }
    mine.bytesDone += weight(file);
  }
  if (mine === batch) batch = null;
  if (!batch) finish(mine);
}

/** Resolves to whether the file was stored. */
async function upload(file, mine) {
  const subject = `Could not upload ${file.name}`;
  if (file.size > Number(picker.dataset.maxBytes)) {
    notify(file, subject, `A file may have at most ${picker.dataset.maxSize}.`);
    return false;
  }
  const body = new FormData();
  body.append('file', file);
  const onProgress = (share) => {
    mine.share = share;
    if (mine === batch) show();
  };
  try {
    await send('POST', 'files', { body, onProgress, signal: mine.stop.signal });
    return true;
  } catch (failure) {
    if (failure !== mine.stop.signal.reason) {
      // The notice outlasts an outage, so it says what happened, and not how things stand.
      const message = failure.status === 0 ? 'The transfer broke off.' : failure.message;
      notify(file, subject, message, { retry: () => enqueue([file]) });
    }
    return false;
  }
}

function show() {
  const file = batch.files[batch.index];
  panel.hidden = false;
  summary.textContent = '';
  document.getElementById('batch-count').textContent = `Uploading ${batch.index + 1} of ${batch.files.length}`;
  panel.querySelector('.name').textContent = file.name;
  progress.value = (batch.bytesDone + batch.share * weight(file)) / batch.bytes;
}

function finish({ files, stored, stop }) {
  if (document.activeElement === cancel) picker.focus({ preventScroll: true });
  panel.hidden = true;
  const count = `${stored} of ${files.length} ${files.length === 1 ? 'file' : 'files'}`;
  summary.textContent = `${stop.signal.aborted ? 'Cancelled. ' : ''}Uploaded ${count}.`;
}

cancel.addEventListener('click', () => {
  const cancelled = batch;
  batch = null;
  cancelled.stop.abort();
  finish(cancelled);
});

addEventListener('beforeunload', (event) => {
  if (batch) event.preventDefault();
});

picker.addEventListener('change', () => {
  enqueue([...picker.files]);
  picker.value = '';
});

// The whole window takes drops, so that a near miss does not open the file in place of the page.
addEventListener('dragover', (event) => {
  event.preventDefault();
  document.body.classList.add('dragging');
});
addEventListener('dragleave', () => document.body.classList.remove('dragging'));
addEventListener('drop', (event) => {
  event.preventDefault();
  document.body.classList.remove('dragging');
  const files = [];
  for (const item of event.dataTransfer.items) {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) notify(`folder ${entry.name}`, `Left out ${entry.name}`, 'Drop files, not folders.');
    else if (item.kind === 'file') files.push(item.getAsFile());
  }
  enqueue(files);
});
