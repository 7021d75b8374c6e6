// Formats text, and puts it in the page as plain text, never as markup.

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 2 * 86400 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @param {string} time @param {number} now */
export const ago = (time, now) => (now - Date.parse(time) < 1000 ? 'just now' : `${duration(now - Date.parse(time))} ago`);

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Capitalizes only a plain word, and not a file's name. @param {string} clause */
export const sentence = (clause) => `${clause.replace(/^[a-z](?=[a-z]*\s)/, (letter) => letter.toUpperCase()).replace(/\.$/, '')}.`;

/** @param {number} bytes */
export const size = (bytes) => (bytes < 10_000 ? count(bytes, 'byte') : `${Math.round(bytes / 1024)} KiB`);

const MOMENT = new Intl.DateTimeFormat([], { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
const CLOCK = new Intl.DateTimeFormat([], { hour: '2-digit', minute: '2-digit' });

/** @param {string} time */
export const moment = (time) => (Number.isNaN(Date.parse(time)) ? time : MOMENT.format(Date.parse(time)));

/** @param {number} ms */
export const clock = (ms) => CLOCK.format(ms);

/** Names the token, which is proven, apart from the name that the client gives itself. @param {import('./api.js').Caller} call */
export const clientOf = ({ client, clientName }) => (!clientName ? client : client.startsWith('(') ? clientName : `${clientName} (token ${client})`);

/** @param {ParentNode} root @param {string} selector */
export const part = (root, selector) => /** @type {HTMLElement} */ (root.querySelector(selector));

/** @param {string} id */
export const fromTemplate = (id) =>
  /** @type {HTMLElement} */ (/** @type {HTMLTemplateElement} */ (part(document, id)).content.firstElementChild?.cloneNode(true));

/** @param {string} name A tag, and classes after dots. @param {...(string | Node)} children */
export function element(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

/** Sets an element's text only if it differs, which keeps the user's selection. @param {HTMLElement} target @param {string} text */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @param {HTMLElement} target @param {string | undefined} text With none, the element is hidden. */
export function show(target, text) {
  target.hidden = !text;
  write(target, text ?? '');
}

/** @type {WeakMap<HTMLElement, string>} */
const drawn = new WeakMap();

/** Replaces an element's children only if their data differs. @template T @param {HTMLElement} target @param {T[]} items @param {(item: T) => Node[]} toNodes */
export function draw(target, items, toNodes) {
  const content = JSON.stringify(items);
  if (drawn.get(target) !== content) target.replaceChildren(...items.flatMap(toNodes));
  drawn.set(target, content);
}
