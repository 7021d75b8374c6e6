// The calls that run now and those that ended last. The gateway does the filtering, so the page holds few of them.
import { watchUse } from './actions.js';
import * as api from './api.js';
import { visible } from './json.js';
import { clientOf, count, draw, duration, element, fromTemplate, moment, part, size, write } from './text.js';

const SHOWN = 200;

/** A call's line is written a moment after its end, so each refresh reaches back this far. */
const OVERLAP_MS = 2000;

const form = /** @type {HTMLFormElement} */ (part(document, '#filters'));
const list = part(document, '#calls');
const isInUse = watchUse(list);

/** @type {Map<string, HTMLElement>} */
let rows = new Map();

/** What has been read for one state of the filters. */
let read = unread('');

/** @param {string} filters */
function unread(filters) {
  return { filters, ended: /** @type {api.Call[]} */ ([]), version: -1, until: 0, more: false, dropped: 0, isDrawn: false };
}

/** A line of the first release has no id. @param {api.Call} call */
const keyOf = (call) => call.id ?? `${call.at} ${call.tool} ${call.outcome}`;

/** @param {api.Call} call @returns {[string, string][]} */
function factsOf(call) {
  const marks = [call.approved && 'approved by a person', call.waited && 'waited before it was sent', call.replayed && 'replayed after an interruption'];
  const json = (/** @type {unknown} */ value) => value !== undefined && JSON.stringify(value, null, 2);
  return Object.entries({
    Began: call.at,
    Client: `${clientOf(call)}${call.folder ? ` in ${call.folder}` : ''}`,
    Course: marks.filter(Boolean).join('; '),
    Error: call.error,
    Sizes: call.resultSize !== undefined && `${size(call.argumentsSize ?? 0)} of arguments, ${size(call.resultSize)} of result`,
    Arguments: json(call.arguments),
    Result: json(call.result),
  }).flatMap(([name, text]) => (text ? [[name, visible(text)]] : []));
}

/** A row keeps its place when its call ends. @param {HTMLElement} row @param {api.Call} call */
function fill(row, call) {
  if (row.dataset.outcome === call.outcome) return row;
  row.dataset.outcome = call.outcome;
  write(part(row, '.time'), moment(call.at));
  write(part(row, '.what'), call.server ? `${call.server} / ${call.tool}` : call.tool);
  write(part(row, '.client'), clientOf(call));
  write(part(row, '.result'), call.outcome);
  write(part(row, '.took'), call.ms === undefined ? '' : duration(call.ms));
  part(row, 'dl').replaceChildren(...factsOf(call).flatMap(([name, text]) => [element('dt', name), element('dd', text)]));
  return row;
}

/** @param {api.Call[]} calls */
function drawRows(calls) {
  rows = new Map(calls.map((call) => [keyOf(call), fill(rows.get(keyOf(call)) ?? fromTemplate('#call'), call)]));
  const kept = new Set(rows.values());
  [...list.children].forEach((row) => kept.has(/** @type {HTMLElement} */ (row)) || row.remove());
  [...kept].forEach((row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null));
}

/** @param {api.Server[]} servers @param {number} now */
export async function drawCalls(servers, now) {
  draw(part(document, '#server-names'), [...new Set(servers.map(({ name }) => name))], (name) => [new Option(name)]);
  const { within, ...filters } = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value));
  if (read.filters !== JSON.stringify([filters, within])) read = unread(JSON.stringify([filters, within]));
  const mine = read;
  const since = Math.max(mine.until - OVERLAP_MS, within ? now - Number(within) : 0);
  const news = await api.calls({ ...filters, version: String(mine.version), ...(since > 0 && { since: String(since) }) });
  if (mine !== read) return;

  const ended = [...new Map([...news.calls, ...mine.ended].map((call) => [keyOf(call), call])).values()];
  Object.assign(mine, {
    ended: ended.slice(0, SHOWN),
    more: mine.more || news.more || ended.length > SHOWN,
    dropped: Math.max(mine.dropped, news.dropped),
    until: news.version === mine.version ? mine.until : Date.parse(news.now),
    version: news.version,
  });
  const endedIds = new Set(ended.map(({ id }) => id));
  const calls = [...news.open.filter(({ id }) => !endedIds.has(id)).reverse(), ...mine.ended];
  const isPaused = mine.isDrawn && (isInUse() || list.querySelector('[open]') !== null);
  if (!isPaused) drawRows(calls);
  for (const call of calls) {
    const row = rows.get(keyOf(call));
    if (row) fill(row, call);
  }
  mine.isDrawn = true;
  const unseen = calls.filter((call) => !rows.has(keyOf(call))).length;
  const extent = calls.length === 0 ? 'No call matches.' : mine.more ? `The last ${SHOWN} calls that match.` : `${count(calls.length, 'call')}.`;
  const missing = mine.dropped > 0 ? ` ${count(mine.dropped, 'call')} could not be recorded.` : '';
  write(part(document, '#extent'), unseen > 0 ? `Paused while you read: ${count(unseen, 'new call')}.` : extent + missing);
}

export function forgetCalls() {
  read = unread('');
  drawRows([]);
  part(document, '#server-names').replaceChildren();
}

form.addEventListener('submit', (event) => event.preventDefault());
