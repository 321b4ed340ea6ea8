// The list of files. It changes in place, so that paging and searching do not end the uploads.
import { connection, send } from './http.js';
import { reporting } from './notices.js';

const SEARCH_DELAY_MILLIS = 150;
const NOT_FOUND = 404;
const EMPTY_FILE = 416;

const list = document.getElementById('files');
const search = document.getElementById('search');

let latestRefresh = 0;
let shown;

/** Shows the list that the address names, as it is now. */
export function refresh() {
  const mine = ++latestRefresh;
  return reporting('list', 'Could not load the list', async () => {
    const html = await send('GET', `parts/files${location.search}`);
    if (mine === latestRefresh && html !== shown) {
      shown = html;
      keepingFocus(() => (list.innerHTML = html));
    }
  });
}

/** Goes to where a new file will appear. */
export function showNewest() {
  search.value = '';
  history.replaceState(null, '', location.pathname);
}

/** Gives the focus back to the same control, or else to the one that has taken its place. */
function keepingFocus(replace) {
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const controls = () => [...list.querySelectorAll(`[data-control="${focused?.dataset.control}"]`)];
  const fileOf = (control) => control.closest('li')?.dataset.id;
  const index = controls().indexOf(focused);
  replace();
  if (focused) {
    const now = controls();
    const same = now.find((control) => fileOf(control) === fileOf(focused));
    const pager = fileOf(focused) ? null : list.querySelector('.pages a');
    (same ?? now[index] ?? now.at(-1) ?? pager ?? search).focus({ preventScroll: true });
  }
}

/** Waits for a request, whose failure with this status is as good as success. */
const allowing = (status, request) =>
  request.catch((failure) => {
    if (failure.status !== status) throw failure;
  });

async function download(url) {
  // A browser shows a failed download away from the page, if at all, so one byte is asked for first.
  try {
    await allowing(EMPTY_FILE, send('GET', url, { headers: { Range: 'bytes=0-0' } }));
  } catch (failure) {
    if (failure.status === NOT_FOUND) await refresh();
    throw failure;
  }
  Object.assign(document.createElement('a'), { href: url, download: '' }).click();
}

async function remove(row) {
  row.ariaBusy = 'true';
  try {
    await allowing(NOT_FOUND, send('DELETE', `files/${row.dataset.id}`));
  } finally {
    row.ariaBusy = null;
  }
  await refresh();
}

async function turnPage(link) {
  history.pushState(null, '', link.href);
  await refresh();
  search.scrollIntoView();
  // The pager is now out of view, so the keyboard goes on from the top of the new page.
  list.querySelector('.name')?.focus({ preventScroll: true });
}

list.addEventListener('click', (event) => {
  const control = event.target.closest('[data-control]');
  // With a key held, a link opens as the browser's user asks.
  if (!control || (control.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  event.preventDefault();
  const row = control.closest('li');
  if (!row) {
    turnPage(control);
  } else if (control.href) {
    reporting(row.dataset.id, `Could not download ${row.dataset.name}`, () => download(control.href));
  } else if (row.ariaBusy !== 'true' && confirm(`Delete ${row.dataset.name}?`)) {
    reporting(row.dataset.id, `Could not delete ${row.dataset.name}`, () => remove(row));
  }
});

let searchTimer;
search.addEventListener('input', () => {
  const query = search.value ? `?${new URLSearchParams({ search: search.value })}` : location.pathname;
  history.replaceState(null, '', query);
  clearTimeout(searchTimer);
  searchTimer = setTimeout(refresh, SEARCH_DELAY_MILLIS);
});

function followAddress() {
  search.value = new URLSearchParams(location.search).get('search') ?? '';
  refresh();
}
addEventListener('popstate', followAddress);
addEventListener('pageshow', (event) => event.persisted && followAddress());
document.addEventListener('visibilitychange', () => document.hidden || refresh());
connection.addEventListener('back', () => {
  // The same list is drawn anew, so that thumbnails that failed meanwhile load.
  shown = undefined;
  refresh();
});
