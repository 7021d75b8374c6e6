// How servers have changed their tools. A row keeps its place and what it showed, so that a person accepts what was read.
import { onPress } from './actions.js';
import * as api from './api.js';
import { element, fromTemplate, moment, part, write } from './text.js';

const list = part(document, '#pins');
let version = -1;

/** @type {Map<string, HTMLElement>} */
const rows = new Map();

/** @param {HTMLElement} row @param {string} words */
function settle(row, words) {
  row.classList.add('settled');
  part(row, 'button').inert = true;
  write(part(row, '.left'), words);
}

/** @param {api.Pins} pins @param {boolean} mayDecide */
function newRow({ server, at, pending, digest = '', changes }, mayDecide) {
  const row = fromTemplate('#pinned');
  row.classList.toggle('settled', !pending);
  write(part(row, 'h2'), server);
  write(part(row, '.left'), `${pending ? 'Withheld' : 'In use'} since ${moment(at)}`);
  for (const { tool, kind, diff } of changes) {
    part(row, '.changes').append(element('p', element('code', tool ?? 'Its instructions'), ' ', element('span.faint', kind)));
    const lines = diff.map((line) => element(line.startsWith('+') ? 'ins' : 'del', line));
    if (lines.length > 0) part(row, '.changes').append(Object.assign(element('pre', ...lines), { tabIndex: 0 }));
  }
  part(row, '.actions').hidden = !pending || !mayDecide;
  onPress(part(row, 'button'), part(row, '[role=status]'), async () => {
    await api.acceptPins(server, digest);
    row.focus();
    settle(row, 'Accepted');
  });
  return row;
}

/** @param {number} current @param {boolean} mayDecide */
export async function drawPins(current, mayDecide) {
  if (current === version) return;
  const all = await api.pins();
  version = current;
  const byKey = new Map(all.map((pins) => [`${pins.server} ${pins.at} ${pins.digest ?? ''}`, pins]));
  for (const [key, pins] of [...byKey].sort(([, a], [, b]) => Number(b.pending) - Number(a.pending))) {
    // An accepted change has no digest, and keeps the row that it had while it was withheld.
    if (![...rows.keys()].some((shown) => shown.startsWith(key))) rows.set(key, list.appendChild(newRow(pins, mayDecide)));
  }
  rows.forEach((row, key) => row.classList.contains('settled') || byKey.get(key)?.pending || settle(row, 'No longer withheld in this form'));
  part(document, '#no-pins').hidden = rows.size > 0;
}

export function forgetPins() {
  version = -1;
  rows.clear();
  list.replaceChildren();
}
