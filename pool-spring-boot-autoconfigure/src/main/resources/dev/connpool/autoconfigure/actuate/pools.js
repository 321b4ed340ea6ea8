// Thread names and SQL are other people's text, so everything here is written with textContent.

const POLL_MILLIS = 1000;
const ANSWER_MILLIS = 10_000;
const WINDOW_SECONDS = 60;
const THREADS_NAMED = 3;
const CAUSES = {
  leak: 'Leak',
  deadlock: 'Deadlock',
  held: 'Held for too long',
  'slow-operation': 'Slow operation',
  'silent-server': 'Silent server',
  'too-small': 'Too small',
};

/** For each server's element, its figures of the last minute. */
const histories = new WeakMap();

/** Leaving unchanged text alone lets it be selected and copied. */
function write(parent, selector, text) {
  const element = parent.querySelector(selector);
  if (element.textContent !== String(text)) element.textContent = text;
  return element;
}

/** Keeps one child for each entry of a map, and reuses it, so that an open stack stays open. */
function showEach(parent, template, entries, show) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  for (const [key, child] of old) {
    if (!entries.has(key)) child.remove();
  }
  [...entries].forEach(([key, value], index) => {
    const child = old.get(key) ?? document.getElementById(template).content.firstElementChild.cloneNode(true);
    child.dataset.key = key;
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    show(child, value);
  });
}

function duration(millis) {
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 120_000) return `${(millis / 1000).toFixed(millis < 10_000 ? 1 : 0)} s`;
  return millis < 7_200_000 ? `${Math.round(millis / 60_000)} min` : `${Math.round(millis / 3_600_000)} h`;
}

function showStatus(parent, status) {
  write(parent, ':scope > header .status', status === 'UP' ? 'Up' : 'Down').classList.toggle('down', status !== 'UP');
}

function showPool(element, pool) {
  write(element, 'h2', pool.name);
  showStatus(element, pool.status);
  write(element, '.settings', `max-active ${pool.settings.maxActive}, max-wait ${pool.settings.maxWait.slice(2).toLowerCase()}`);
  element.querySelector('.unused').hidden = pool.servers.length > 0;
  const servers = new Map();
  for (const server of pool.servers) {
    // Several keys of a keyed pool may name one server.
    let key = server.server;
    while (servers.has(key)) key += ' ';
    servers.set(key, server);
  }
  showEach(element.querySelector('.servers'), 'server', servers, showServer);
}

function showServer(element, server) {
  write(element, 'h3', server.server === 'none' ? 'Server' : server.server);
  write(element, '.role', server.role ?? '');
  showStatus(element, server.status);
  write(element, '.failure', server.lastFailure ?? '').hidden = server.status === 'UP' || !server.lastFailure;
  showVerdict(element.querySelector('.verdict'), server.lastVerdict);
  // A server that is known, but has no pool yet, has no figures.
  const live = element.querySelector('.live');
  live.hidden = server.max === undefined;
  if (!live.hidden) showFigures(live, server);
  const groups = groupsOf(server.holders ?? []);
  element.querySelector('h4').hidden = groups.size === 0;
  showEach(element.querySelector('.holders'), 'holders', groups, showHolders);
}

function showVerdict(element, verdict) {
  element.hidden = !verdict;
  if (verdict) {
    element.classList.toggle('old', verdict.ageMillis > WINDOW_SECONDS * 1000);
    write(element, '.cause', `Last verdict: ${CAUSES[verdict.cause] ?? verdict.cause}`);
    write(element, '.age', `${duration(verdict.ageMillis)} ago`).title = verdict.at;
    write(element, '.text', `${verdict.text[0].toUpperCase()}${verdict.text.slice(1)}.`);
  }
}

function showFigures(element, server) {
  write(element, '.idle dd', server.idle);
  write(element, '.busy dd', `${server.busy} of ${server.max}`);
  write(element, '.waiters dd', server.waiters);
  write(element, '.waits dd', server.waits.toLocaleString());
  write(element, '.mean dd', server.waits ? duration(server.waitMillis / server.waits) : '–');
  write(element, '.timeouts dd', server.timeouts.toLocaleString());

  const time = performance.now() / 1000;
  const history = (histories.get(element) ?? []).filter((sample) => sample.time > time - WINDOW_SECONDS);
  const last = history.at(-1);
  // Totals start again when the application does.
  const rate = (name) => (last ? Math.max(0, server[name] - last.totals[name]) / (time - last.time) : 0);
  const { idle, busy, waiters, waits, timeouts } = server;
  history.push({ time, idle, busy, waiters, waits: rate('waits'), timeouts: rate('timeouts'), totals: { waits, timeouts } });
  histories.set(element, history);
  plot(element.querySelector('.connections'), history, server.max, '');
  plot(element.querySelector('.delays'), history, 1, ' a second');
}

/** Each path of the figure draws the series that its class names. A time without answers is a gap. */
function plot(figure, history, leastTop, unit) {
  const paths = [...figure.querySelectorAll('path')];
  const series = (path) => path.getAttribute('class');
  const top = Math.ceil(Math.max(leastTop, ...paths.flatMap((path) => history.map((sample) => sample[series(path)]))));
  write(figure, '.top', top.toLocaleString() + unit);
  const now = history.at(-1).time;
  for (const path of paths) {
    const steps = history.map((sample, i) => {
      const joined = i > 0 && sample.time - history[i - 1].time < (3 * POLL_MILLIS) / 1000;
      const point = `${(WINDOW_SECONDS + sample.time - now).toFixed(2)} ${(100 - (100 * sample[series(path)]) / top).toFixed(1)}`;
      return joined ? `L${point}` : `M${point}h0`;
    });
    path.setAttribute('d', steps.join(''));
  }
}

/** Holders that do the same thing in the same place, in the order of the longest of each. */
function groupsOf(holders) {
  const groups = new Map();
  for (const holder of holders) {
    const key = JSON.stringify([holder.activity.replace(/ for [\d.]+ m?s$/, ''), holder.stack[0], holder.borrowedAt[0]]);
    groups.set(key, [...(groups.get(key) ?? []), holder]);
  }
  return groups;
}

function showHolders(element, group) {
  const [longest] = group;
  const threads = [...new Set(group.map((holder) => holder.thread || 'a future'))];
  const more = threads.length > THREADS_NAMED ? ` and ${threads.length - THREADS_NAMED} more` : '';
  write(element, '.count', group.length);
  write(element, '.threads', threads.slice(0, THREADS_NAMED).join(', ') + more);
  write(element, '.held', `for ${group.length > 1 ? 'up to ' : ''}${duration(longest.heldMillis)}`);
  write(element, '.activity', longest.activity);
  const places = [['now at', longest.stack[0]], ['borrowed at', longest.borrowedAt[0]]];
  write(element, '.place', places.filter(([, frame]) => frame).map((place) => place.join(' ')).join('\n'));
  write(element, '.stack', longest.stack.join('\n') || 'No thread is at work on it, or its stack was not read.');
  write(element, '.borrowed', longest.borrowedAt.join('\n') || 'Not recorded: a busy pool records only some borrows.');
}

async function load() {
  // The page has the same address, and the browser's cache must not take one for the other.
  const response = await fetch(location.origin + location.pathname, {
    headers: { Accept: 'application/json' },
    cache: 'no-store',
    signal: AbortSignal.timeout(ANSWER_MILLIS),
  });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return (await response.json()).pools;
}

async function poll() {
  // Each answer reads the holders' stacks, which is not worth doing for a page that nobody sees.
  if (!document.hidden) {
    try {
      const pools = new Map(Object.entries(await load()));
      showEach(document.getElementById('pools'), 'pool', pools, showPool);
      document.getElementById('empty').hidden = pools.size > 0;
      document.getElementById('offline').hidden = true;
    } catch (failure) {
      write(document, '#offline', `The application does not answer (${failure.message}). These are its last figures.`).hidden = false;
    }
  }
  setTimeout(poll, POLL_MILLIS);
}

poll();
