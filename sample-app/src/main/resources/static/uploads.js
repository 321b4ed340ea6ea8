// Uploads, one at a time, which leaves the browser's few connections free for the chart. Each has a key, by which the
// application stores it only once and tells what became of it when no reply arrives.
import { refresh, showNewest } from './files.js';
import { connection, exchange } from './http.js';
import { notify } from './notices.js';
import { offer, withdraw } from './unsent.js';

const CREATED = 201;
const NOTHING_STORED = 204;

const picker = document.getElementById('picker');
const panel = document.getElementById('batch');
const progress = panel.querySelector('progress');
const cancel = document.getElementById('cancel');
const summary = document.getElementById('batch-summary');

/** The uploads in progress. Files that are added meanwhile join them. */
let batch = null;

/** The batch that the summary is about. */
let latest = null;

/** The uploads that the application could not be asked about, each with its batch. */
const inDoubt = new Map();

/** Not randomUUID, which a page has only on localhost and over HTTPS. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** An empty file moves the bar too. */
const weight = ({ file }) => file.size + 1;

const identity = ({ name, size, lastModified }) => `${size} ${lastModified} ${name}`;

function choose(files) {
  const chosen = new Set(files.map(identity));
  withdraw(({ file }) => chosen.has(identity(file)));
  enqueue(files.map((file) => ({ file, key: newKey() })));
}

function enqueue(uploads) {
  if (uploads.length === 0) return;
  const running = batch !== null;
  batch ??= { uploads: [], index: 0, stored: 0, known: 0, bytes: 0, bytesDone: 0, share: 0, stop: new AbortController() };
  latest = batch;
  for (const upload of uploads) {
    inDoubt.delete(upload);
    batch.uploads.push(upload);
    batch.bytes += weight(upload);
  }
  if (running) {
    show();
  } else {
    showNewest();
    run(batch);
  }
}

async function run(mine) {
  const { signal } = mine.stop;
  const left = [];
  for (; !signal.aborted && mine.index < mine.uploads.length; mine.index++) {
    const upload = mine.uploads[mine.index];
    mine.share = 0;
    show();
    const problem = await store(upload, mine);
    // A cancelled key is refused for good.
    if (problem && signal.aborted) left.push({ file: upload.file, key: newKey() });
    else if (problem) offer([upload], `Could not upload ${upload.file.name}`, problem, isTooLarge(upload) ? null : enqueue);
    mine.bytesDone += weight(upload);
  }
  offer(left.concat(mine.uploads.slice(mine.index)), 'Cancelled before these were uploaded:', null, enqueue);
  mine.done = true;
  if (mine === batch) batch = null;
  summarise(mine);
}

const isTooLarge = ({ file }) => file.size > Number(picker.dataset.maxBytes);

/** Resolves to what went wrong, or to null if the file is stored. */
async function store(upload, mine) {
  if (isTooLarge(upload)) return `A file may have at most ${picker.dataset.maxSize}.`;
  const body = new FormData();
  body.append('file', upload.file);
  const onProgress = (share) => {
    mine.share = share;
    if (mine === batch) show();
  };
  const { signal } = mine.stop;
  try {
    const headers = { 'Idempotency-Key': upload.key };
    const reply = await exchange('POST', 'files?unlessStored=true', { body, headers, onProgress, signal });
    count(mine, reply.status !== CREATED);
    return null;
  } catch (failure) {
    // A proxy may have answered 5xx in place of the application.
    const refused = failure.status >= 400 && failure.status < 500;
    if (!refused && (await wasStored(upload, mine, signal.aborted))) return null;
    // The notice outlasts an outage, so it says what happened, and not how things stand.
    return failure.status ? failure.message : 'The transfer broke off.';
  }
}

/** Asks about an upload that had no clear reply, and counts it if it is stored. */
async function wasStored(upload, mine, cancelling = false) {
  const path = `uploads/${upload.key}`;
  const asking = cancelling ? exchange('POST', `${path}/cancel`) : exchange('GET', path);
  const reply = await asking.catch(() => null);
  if (!reply) inDoubt.set(upload, mine);
  const stored = reply !== null && reply.status !== NOTHING_STORED;
  if (stored) count(mine, false);
  return stored;
}

function count(mine, known) {
  mine.stored++;
  if (known) mine.known++;
  refresh();
}

function show() {
  const upload = batch.uploads[batch.index];
  panel.hidden = false;
  summary.textContent = '';
  document.getElementById('batch-count').textContent = `Uploading ${batch.index + 1} of ${batch.uploads.length}`;
  panel.querySelector('.name').textContent = upload.file.name;
  progress.value = (batch.bytesDone + batch.share * weight(upload)) / batch.bytes;
}

function summarise(mine) {
  if (batch || mine !== latest) return;
  if (document.activeElement === cancel) picker.focus({ preventScroll: true });
  panel.hidden = true;
  const { uploads, stored, known, stop, done } = mine;
  const total = `${stored} of ${uploads.length} ${uploads.length === 1 ? 'file' : 'files'}`;
  const before = known ? ` ${known} ${known === 1 ? 'was' : 'were'} already stored.` : '';
  summary.textContent = done ? `${stop.signal.aborted ? 'Cancelled. ' : ''}Uploaded ${total}.${before}` : 'Cancelling…';
}

cancel.addEventListener('click', () => {
  const cancelled = batch;
  if (!cancelled) return;
  batch = null;
  cancelled.stop.abort();
  summarise(cancelled);
});

connection.addEventListener('back', async () => {
  for (const [upload, mine] of [...inDoubt]) {
    if (inDoubt.delete(upload) && (await wasStored(upload, mine))) {
      withdraw(({ file }) => file === upload.file);
      summarise(mine);
    }
  }
});

addEventListener('beforeunload', (event) => {
  if (batch) event.preventDefault();
});

picker.addEventListener('change', () => {
  choose([...picker.files]);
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
  choose(files);
});
