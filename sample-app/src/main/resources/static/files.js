import { reporting, send } from './http.js';

const picker = document.getElementById('picker');
const uploads = document.getElementById('uploads');
const list = document.getElementById('files');
const listProblem = document.getElementById('files-problem');

// One upload at a time leaves the browser's few connections free for the chart.
let queue = Promise.resolve();
let latestRefresh = 0;

async function refresh() {
  const mine = ++latestRefresh;
  const html = await send('GET', `parts/files${location.search}`);
  if (mine === latestRefresh) {
    list.innerHTML = html;
  }
}

async function upload(file, row) {
  const progress = row.querySelector('progress');
  try {
    if (file.size > Number(picker.dataset.maxBytes)) {
      throw new Error(`A file may have at most ${picker.dataset.maxSize}.`);
    }
    const body = new FormData();
    body.append('file', file);
    await send('POST', 'files', { body, onProgress: (share) => (progress.value = share) });
  } finally {
    progress.remove();
  }
  // The new file is on the first page.
  history.replaceState(null, '', location.pathname);
  await reporting(listProblem, refresh);
  row.remove();
}

function enqueue(files) {
  for (const failed of uploads.querySelectorAll('li:not(:has(progress))')) failed.remove();
  for (const file of files) {
    const row = document.getElementById('upload').content.firstElementChild.cloneNode(true);
    row.querySelector('.name').textContent = file.name;
    uploads.append(row);
    queue = queue.then(() => reporting(row.querySelector('.problem'), () => upload(file, row)));
  }
}

picker.addEventListener('change', () => {
  enqueue(picker.files);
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
  const folders = [...event.dataTransfer.items]
    .map((item) => item.webkitGetAsEntry())
    .filter((entry) => entry?.isDirectory)
    .map((entry) => entry.name);
  listProblem.textContent = folders.length ? `Drop files, not folders. Left out: ${folders.join(', ')}` : '';
  enqueue([...event.dataTransfer.files].filter((file) => !folders.includes(file.name)));
});

list.addEventListener('click', (event) => {
  const button = event.target.closest('.delete');
  if (button && confirm(`Delete ${button.dataset.name}?`)) {
    reporting(listProblem, () => send('DELETE', `files/${button.dataset.id}`).finally(refresh));
  }
});
