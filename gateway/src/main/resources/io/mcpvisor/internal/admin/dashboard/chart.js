// A server's calls, failures and latency over time, as two rows of bars.
import * as api from './api.js';
import { clock, count, duration, element, part, write } from './text.js';

const BARS = 48;

/** The gateway reads its whole record for this, so it is asked less often than for the rest. */
const REFRESH_MS = 5000;

/** @param {string} kind @param {number} share */
function bar(kind, share) {
  const made = element(`i.${kind}`);
  made.style.height = share > 0 ? `max(2px, ${100 * share}%)` : '0';
  return made;
}

export class Chart {
  #root;
  #server;
  #range;
  #drawnAt = 0;

  /** @param {HTMLElement} root @param {string} server */
  constructor(root, server) {
    this.#root = root;
    this.#server = server;
    this.#range = /** @type {HTMLSelectElement} */ (part(root, 'select'));
    this.#range.addEventListener('change', () => (this.#drawnAt = 0));
  }

  /** @param {number} now */
  async update(now) {
    if (now - this.#drawnAt < REFRESH_MS) return;
    this.#drawnAt = now;
    const { periodMs, periods } = await api.callHistory(this.#server, now - Number(this.#range.value));
    const sum = (/** @type {'calls' | 'failed'} */ key) => periods.reduce((total, period) => total + period[key], 0);
    const most = Math.max(1, ...periods.map(({ calls }) => calls));
    const slowest = Math.max(1, ...periods.map(({ p95Ms = 0 }) => p95Ms));
    const byStart = new Map(periods.map((period) => [Date.parse(period.from), period]));
    const starts = Array.from({ length: BARS + 1 }, (_, index) => (Math.floor(now / periodMs) - BARS + index) * periodMs);
    const columns = (/** @type {(period: api.Figures) => HTMLElement[]} */ toBars) =>
      starts.map((start) => {
        const period = byStart.get(start);
        const column = element('span', ...(period ? toBars(period) : []));
        if (period) column.title = `${clock(start)}: ${count(period.calls, 'call')}, ${period.failed} failed${period.p50Ms === undefined ? '' : `; median ${duration(period.p50Ms)}, 95% within ${duration(period.p95Ms ?? 0)}`}`;
        return column;
      });
    this.#root.hidden = false;
    part(this.#root, '.charts').hidden = periods.length === 0;
    write(part(this.#root, 'h2'), periods.length === 0 ? 'No calls' : `${count(sum('calls'), 'call')}, ${sum('failed')} failed`);
    write(part(this.#root, '.volume figcaption'), `Calls and failures, up to ${most} in ${duration(periodMs)}`);
    write(part(this.#root, '.latency figcaption'), `Median and 95th percentile, up to ${duration(slowest)}`);
    part(this.#root, '.volume div').replaceChildren(...columns(({ calls, failed }) => [bar('fine', calls / most), bar('down', failed / most)]));
    part(this.#root, '.latency div').replaceChildren(...columns(({ p50Ms = 0, p95Ms = 0 }) => [bar('tail', Math.max(p95Ms, 0.01) / slowest), bar('median', p50Ms / slowest)]));
  }
}
