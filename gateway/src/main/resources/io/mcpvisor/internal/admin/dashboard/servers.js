// The list of servers. Those in trouble come first, but no row moves while someone uses the list.
import { watchUse } from './actions.js';
import { Card } from './card.js';
import { healthOf } from './health.js';
import { part } from './text.js';

const RANKS = { fault: 0, unstable: 1, starting: 2, fine: 2, idle: 2, disabled: 3 };
const SEARCH_FROM = 12;

const list = part(document, '#servers');
const search = /** @type {HTMLInputElement} */ (part(document, '#search'));
const isInUse = watchUse(list);

/** @type {Map<string, Card>} */
const cards = new Map();

/** Includes the id, because several clients may attach servers with the same name. @param {import('./api.js').ServerKey} server */
const keyOf = ({ name, id = 0 }) => `${id} ${name}`;

/** An open card keeps its rank, so that a server that is switched off stays in sight. @param {import('./api.js').Server} server @param {number} now */
function rankOf(server, now) {
  const card = cards.get(keyOf(server));
  return card?.isOpen ? card.rank : RANKS[healthOf(server, now).kind];
}

function filter() {
  const wanted = search.hidden ? '' : search.value.toLowerCase();
  cards.forEach((card) => (card.root.hidden = !card.name.toLowerCase().includes(wanted)));
  part(document, '#no-server').hidden = !wanted || [...cards.values()].some((card) => !card.root.hidden);
}

/** @param {Card[]} ordered */
function arrange(ordered) {
  const focused = document.activeElement;
  ordered.forEach(({ root }, index) => list.children[index] === root || list.insertBefore(root, list.children[index] ?? null));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {import('./api.js').Overview} overview @param {import('./api.js').Detail[]} details @param {() => void} refresh */
export function drawServers({ servers, now: time, mayDecide }, details, refresh) {
  const now = Date.parse(time);
  const isFirst = cards.size === 0;
  const keys = new Set(servers.map(keyOf));
  for (const [key, card] of cards) {
    if (keys.has(key)) continue;
    card.root.remove();
    cards.delete(key);
  }
  const byKey = new Map(details.map((detail) => [keyOf(detail), detail]));
  const ranked = servers.map((server) => ({ server, rank: rankOf(server, now) })).sort((a, b) => a.rank - b.rank);
  const ordered = ranked.map(({ server, rank }, index) => {
    const detail = byKey.get(keyOf(server));
    const card = cards.get(keyOf(server)) ?? new Card(server, refresh);
    if (isFirst && index === 0 && rank < RANKS.fine && detail) card.unfold();
    card.rank = rank;
    if (!card.root.isConnected) list.append(card.root);
    cards.set(keyOf(server), card);
    card.update(server, detail, mayDecide, now);
    return card;
  });
  if (!isInUse()) arrange(ordered);
  search.hidden = servers.length < SEARCH_FROM;
  part(document, '#legend').hidden = servers.length === 0;
  filter();
}

export function forgetServers() {
  cards.clear();
  list.replaceChildren();
}

search.addEventListener('input', filter);
