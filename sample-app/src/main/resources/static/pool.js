// The buttons that put the pools to work. The pools themselves are shown by Actuator's page, in a frame.
import { send } from './http.js';
import { reporting } from './notices.js';

const POLL_MILLIS = 250;
const ALREADY_RUNNING = 409;

const part = document.getElementById('pool');
const buttons = [...document.querySelectorAll('button[data-starts]')];
const starting = new Set();
let shown;

/** Unlike a disabled button, one that only says so keeps the keyboard's focus. */
function showRunning() {
  const state = part.querySelector('.state').dataset;
  for (const button of buttons) button.ariaDisabled = String(starting.has(button) || state[button.dataset.busyWhile] === 'true');
}

async function start(button) {
  starting.add(button);
  showRunning();
  try {
    await send('POST', button.dataset.starts);
  } catch (failure) {
    // Then there is already something to watch.
    if (failure.status !== ALREADY_RUNNING) throw failure;
  } finally {
    starting.delete(button);
  }
}

async function poll() {
  const html = await send('GET', 'parts/pool', { timeout: 5000 }).catch(() => null);
  document.getElementById('offline').hidden = html !== null;
  // Leaving an unchanged part alone lets its text be selected and copied.
  if (html !== null && html !== shown) {
    part.innerHTML = shown = html;
  }
  showRunning();
  setTimeout(poll, POLL_MILLIS);
}

for (const button of buttons) {
  const { starts, what } = button.dataset;
  button.addEventListener('click', () => {
    if (button.ariaDisabled !== 'true') reporting(starts, `Could not start the ${what}`, () => start(button));
  });
}
poll();
