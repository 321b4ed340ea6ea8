// What went wrong, in a tray that is always in view. A notice stays until it is dismissed or no longer true.
import { connection } from './http.js';

const FOCUS_MARGIN_PIXELS = 8;

const tray = document.getElementById('notices');
const list = tray.querySelector('ul');
const retryAll = document.getElementById('retry-all');

/** The notices by their key. */
const notices = new Map();

/** Where the keyboard came from, and goes back to when the last notice is gone. */
let cameFrom;

/** Shows a notice about a subject, such as a file's name. One with the same key is replaced. */
export function notify(key, subject, message, { retry, untilBack = false } = {}) {
  dismiss(key);
  const row = document.getElementById('notice').content.firstElementChild.cloneNode(true);
  row.querySelector('.name').textContent = subject;
  row.querySelector('.problem').textContent = message;
  row.querySelector('.dismiss').onclick = () => dismiss(key);
  const again = () => {
    dismiss(key);
    retry();
  };
  if (retry) row.querySelector('.retry').onclick = again;
  else row.querySelector('.retry').remove();
  notices.set(key, { row, again: retry && again, untilBack });
  list.prepend(row);
  update();
}

export const isShown = (key) => notices.has(key);

export function dismiss(key) {
  const row = notices.get(key)?.row;
  if (row) {
    notices.delete(key);
    const hadFocus = tray.contains(document.activeElement);
    const byKeyboard = document.activeElement.matches(':focus-visible');
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    row.remove();
    update();
    if (hadFocus && !(tray.contains(document.activeElement) && document.activeElement.checkVisibility())) {
      const outside = cameFrom?.isConnected ? cameFrom : document.getElementById('picker');
      (neighbour?.querySelector('.dismiss') ?? outside).focus({ preventScroll: !byKeyboard });
    }
  }
}

/** Runs an action, and shows its failure in place of the last one under this key. */
export async function reporting(key, subject, action) {
  dismiss(key);
  try {
    await action();
  } catch (failure) {
    notify(key, subject, failure.message, { untilBack: failure.status === 0 });
  }
}

function update() {
  tray.hidden = notices.size === 0;
  tray.querySelector('header').hidden = notices.size < 2;
  document.getElementById('notice-count').textContent = `${notices.size} problems`;
  retryAll.hidden = ![...notices.values()].some((notice) => notice.again);
  requestAnimationFrame(uncoverFocus);
}

/** To the browser, a control behind the tray is in view. */
function uncoverFocus() {
  const focused = document.querySelector('main :focus-visible');
  if (!focused || tray.hidden) return;
  const { top, bottom } = focused.getBoundingClientRect();
  const covered = bottom + FOCUS_MARGIN_PIXELS - tray.getBoundingClientRect().top;
  if (covered > 0 && top < innerHeight) scrollBy(0, covered);
}

document.addEventListener('focusin', () => requestAnimationFrame(uncoverFocus));
tray.addEventListener('focusin', ({ relatedTarget }) => {
  if (relatedTarget && !tray.contains(relatedTarget)) cameFrom = relatedTarget;
});
retryAll.addEventListener('click', () => {
  for (const notice of [...notices.values()]) notice.again?.();
});
document.getElementById('dismiss-all').addEventListener('click', () => {
  for (const key of [...notices.keys()]) dismiss(key);
});
connection.addEventListener('back', () => {
  for (const [key, notice] of [...notices]) if (notice.untilBack) dismiss(key);
});
