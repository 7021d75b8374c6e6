// The calls that wait for a person. A new one is added at the end and an answered one keeps its place and its size,
// so that a second click never meets another call's button.
import { onPress } from './actions.js';
import * as api from './api.js';
import { indented } from './json.js';
import { clientOf, duration, fromTemplate, part, write } from './text.js';

const MAX_ROWS = 500;
const list = part(document, '#approvals');

/** A row is undefined while its call is being fetched. @type {Map<string, {row: HTMLElement, expiresAt: number} | undefined>} */
const shown = new Map();

/** @param {HTMLElement} row @param {string} words */
function settle(row, words) {
  row.classList.add('settled');
  row.querySelectorAll('button').forEach((button) => (button.inert = true));
  write(part(row, '.left'), words);
}

/** @param {api.Held} call @param {boolean} mayDecide */
function newRow(call, mayDecide) {
  const row = fromTemplate('#held');
  write(part(row, 'h2'), `${call.server} / ${call.tool}`);
  write(part(row, '.who'), `${clientOf(call)}${call.folder ? ` in ${call.folder}` : ''} · ${call.id}`);
  write(part(row, 'pre'), indented(call.argumentsText));
  write(part(row, '.rule'), `Held by ${call.rules.map((rule) => JSON.stringify(rule)).join(' and ')}`);
  /** @type {[string, () => Promise<unknown>, string][]} */
  const answers = [
    ['.once', () => api.approve(call.id, false), 'Approved, once'],
    ['.session', () => api.approve(call.id, true), 'Approved for its session'],
    ['.deny', () => api.deny(call.id), 'Denied'],
  ];
  for (const [selector, answer, words] of answers) {
    part(row, selector).hidden = !mayDecide || (selector === '.session' && !call.hasSession);
    onPress(part(row, selector), part(row, '[role=status]'), async () => {
      await answer();
      row.focus();
      settle(row, words);
    });
  }
  part(row, '.scope').hidden = part(row, '.session').hidden;
  return row;
}

/** @param {string[]} held @param {boolean} mayDecide @param {number} now */
export async function drawApprovals(held, mayDecide, now) {
  if (shown.size > MAX_ROWS) forgetApprovals();
  for (const id of held.filter((each) => !shown.has(each))) {
    shown.set(id, undefined);
    const call = await api.held(id).catch(() => undefined);
    if (call && shown.has(id)) shown.set(id, { row: list.appendChild(newRow(call, mayDecide)), expiresAt: Date.parse(call.expiresAt) });
    else shown.delete(id);
  }
  for (const [id, entry] of shown) {
    if (!entry || entry.row.classList.contains('settled')) continue;
    if (!held.includes(id)) settle(entry.row, 'No longer waiting');
    else write(part(entry.row, '.left'), entry.expiresAt > now ? `Expires in ${duration(Math.max(1000, entry.expiresAt - now))}` : 'Asked again');
  }
  part(document, '#no-approvals').hidden = list.children.length > 0;
}

export function forgetApprovals() {
  shown.clear();
  list.replaceChildren();
}
