// A server's last 24 hours, as a row of bars.
import { clock, count, duration, element } from './text.js';

const BAR_MS = 20 * 60_000;
const BARS = (24 * 3_600_000) / BAR_MS;
const BRIEF_MS = 60_000;

/** @typedef {{start: number, end: number}} Stretch */

/** @param {Stretch[]} faults */
const tally = (faults) =>
  faults.length === 0
    ? 'no incident'
    : `${count(faults.length, 'incident')}, at fault for ${duration(faults.reduce((sum, { start, end }) => sum + end - start, 0))}`;

/** @param {HTMLElement} strip @param {import('./api.js').Server} server @param {number} now */
export function drawStrip(strip, server, now) {
  // With hundreds of servers, drawing each strip at each refresh would keep the page busy.
  const key = `${Math.floor(now / BRIEF_MS)} ${server.watched.length} ${server.incidents.length} ${JSON.stringify(server.incidents.at(-1))}`;
  if (strip.dataset.key === key) return;
  strip.dataset.key = key;
  const watched = server.watched.map(({ from, to }) => ({ start: Date.parse(from), end: Date.parse(to) }));
  const faults = server.incidents.map(({ at, endedAt }) => ({
    start: Date.parse(at),
    end: endedAt ? Date.parse(endedAt) : now,
    goesOn: !endedAt,
  }));
  while (strip.children.length < BARS) strip.append(element('i'));

  // Bars are aligned to the clock, so that an incident stays in the same bar as time passes.
  const first = (Math.floor(now / BAR_MS) + 1 - BARS) * BAR_MS;
  strip.querySelectorAll('i').forEach((bar, index) => {
    const from = first + index * BAR_MS;
    const touches = (/** @type {Stretch} */ { start, end }) => start < from + BAR_MS && end >= from;
    const here = faults.filter(touches);
    const wasWatched = here.length > 0 || watched.some(touches);
    const wasDown = here.some(({ start, end, goesOn }) => goesOn || end - start > BRIEF_MS);
    bar.className = wasDown ? 'down' : here.length > 0 ? 'blip' : wasWatched ? 'fine' : '';
    bar.onpointerenter = () => (bar.title = `${clock(from)} to ${clock(from + BAR_MS)}: ${wasWatched ? tally(here) : 'not running'}`);
  });
  strip.setAttribute('aria-label', `The last 24 hours: ${tally(faults)}`);
}
