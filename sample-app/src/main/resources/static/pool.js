import { send } from './http.js';
import { reporting } from './notices.js';

const POLL_MILLIS = 250;
const WINDOW_SECONDS = 30;
const ALREADY_RUNNING = 409;
const SERIES = ['idle', 'busy', 'waiters'];

const part = document.getElementById('pool');
const holder = document.getElementById('chart');
const button = document.getElementById('run-load');

/** Each is a time in seconds and a count for each series, or nulls while the application did not answer. */
let samples = [];

const colour = (name) => getComputedStyle(holder).getPropertyValue(`--${name}`).trim();
const size = () => ({ width: holder.clientWidth, height: holder.clientHeight });
const axis = {
  stroke: () => colour('muted'),
  grid: { stroke: () => colour('line'), width: 1 },
  ticks: { show: false },
};

const chart = new uPlot(
  {
    ...size(),
    legend: { show: false },
    cursor: { show: false },
    padding: [8, 14, 0, 0],
    scales: {
      x: { time: false, range: [-WINDOW_SECONDS, 0] },
      y: { range: (_, _low, high) => [0, Math.max(5, Math.ceil(high * 1.1))] },
    },
    axes: [
      { ...axis, size: 30, incrs: [5, 10], values: (_, ticks) => ticks.map((age) => (age ? `${-age} s` : 'now')) },
      { ...axis, size: 36, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000] },
    ],
    series: [
      {},
      ...SERIES.map((name) => ({
        stroke: () => colour(name),
        fill: () => `${colour(name)}22`,
        width: 2,
        points: { show: false },
      })),
    ],
  },
  [[], [], [], []],
  holder,
);
new ResizeObserver(() => chart.setSize(size())).observe(holder);

function plot(counts) {
  const now = performance.now() / 1000;
  samples = [...samples.filter(([time]) => time > now - WINDOW_SECONDS - 1), [now, ...counts]];
  chart.setData([samples.map(([time]) => time - now), ...SERIES.map((_, i) => samples.map((sample) => sample[i + 1]))]);
}

let shown;
let starting = false;

/** Unlike a disabled button, one that only says so keeps the keyboard's focus. */
function showRunning() {
  button.ariaDisabled = String(starting || part.querySelector('.totals').dataset.running === 'true');
}

async function startLoad() {
  starting = true;
  showRunning();
  try {
    await send('POST', 'load');
  } catch (failure) {
    // Then there is the run that was asked for, and the chart shows it.
    if (failure.status !== ALREADY_RUNNING) throw failure;
  } finally {
    starting = false;
  }
}

async function poll() {
  const html = await send('GET', 'parts/pool', { timeout: 5000 }).catch(() => null);
  document.getElementById('offline').hidden = html !== null;
  // Leaving an unchanged part alone lets its addresses be selected and copied.
  if (html !== null && html !== shown) {
    part.innerHTML = shown = html;
  }
  showRunning();
  plot(SERIES.map((name) => (html === null ? null : Number(document.getElementById(name).textContent))));
  setTimeout(poll, POLL_MILLIS);
}

button.addEventListener('click', () => {
  if (button.ariaDisabled !== 'true') reporting('load', 'Could not start the load run', startLoad);
});
poll();
