// A server's last failure, and its list of incidents.
import { ago, draw, duration, element, moment, part, sentence, show, write } from './text.js';

const SHOWN = 20;

/** @param {import('./api.js').Incident} incident */
function outcome({ at, endedAt, recoveredInMs }) {
  if (!endedAt) return 'going on';
  return `${recoveredInMs === null ? 'stopped after' : 'back in'} ${duration(Date.parse(endedAt) - Date.parse(at))}`;
}

/** @param {HTMLElement} card @param {import('./api.js').Incident[]} incidents Oldest first. @param {number} now */
export function drawIncidents(card, incidents, now) {
  const last = incidents.at(-1);
  part(card, '.incidents').hidden = part(card, '.failure').hidden = !last;
  if (!last) return;
  // The latest cause comes first, because the one that began the incident may have been mended.
  const latest = last.lastCause ?? last.cause;
  write(part(card, '.failure h2'), `${last.endedAt ? 'Last failed' : 'Failed'} ${ago(last.at, now)}`);
  show(part(card, '.latest p'), sentence(latest.summary));
  show(part(card, '.latest pre'), latest.stderr);
  show(part(card, '.first p'), last.lastCause && `At first, ${last.cause.summary}.`);
  show(part(card, '.first pre'), last.lastCause && last.cause.stderr);
  write(part(card, '.incidents summary'), `Incidents (${incidents.length})`);
  const rows = incidents.slice(-SHOWN).reverse().map((incident) => [moment(incident.at), outcome(incident), sentence(incident.cause.summary)]);
  draw(part(card, '.incidents tbody'), rows, (cells) => [element('tr', ...cells.map((cell) => element('td', cell)))]);
}
