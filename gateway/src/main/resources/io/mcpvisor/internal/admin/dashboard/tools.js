// A server's tools, each with its switch and its form.
import { onPress } from './actions.js';
import * as api from './api.js';
import { toolForm } from './form.js';
import { visible } from './json.js';
import { count, fromTemplate, part, show, size, write } from './text.js';

/** The gateway reads its whole record for the sizes. */
const SIZES_MS = 10_000;

/** @type {Record<string, string>} */
const STATES = { off: 'switched off', withheld: 'withheld by its pin', denied: 'denied by a rule' };

export class ToolList {
  #root;
  #server;
  #sized = { at: 0, tools: 0 };

  /** @type {api.Sizes | undefined} */
  #sizes;

  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();

  /** @param {HTMLElement} root @param {api.ServerKey} server */
  constructor(root, server) {
    this.#root = root;
    this.#server = server;
  }

  /** @param {api.Server} server @param {boolean} seesAll @param {boolean} mayChange */
  async update({ tools: number, toolsKnown }, seesAll, mayChange) {
    if (seesAll && (Date.now() - this.#sized.at > SIZES_MS || this.#sized.tools !== number)) {
      this.#sized = { at: Date.now(), tools: number };
      this.#sizes = await api.sizes(this.#server);
    }
    const sizes = new Map(this.#sizes?.tools.map((tool) => [tool.name, tool]));
    const unused = [...sizes.values()].filter(({ calls }) => calls === 0).length;
    write(part(this.#root, '.cost'), this.#sizes && number > 0 ? `${size(this.#sizes.bytes)} or about ${count(this.#sizes.tokens, 'token')} in each request; ${unused} never called` : '');
    write(part(this.#root, 'summary span'), toolsKnown ? `Tools (${number})` : 'Tools (not known until it starts)');
    if (!this.#root.hasAttribute('open')) return;
    const tools = await api.tools(this.#server);
    const names = new Set(tools.map(({ name }) => name));
    for (const [name, row] of this.#rows) {
      if (names.has(name)) continue;
      row.remove();
      this.#rows.delete(name);
    }
    for (const { name, description, state = 'on' } of tools) {
      const row = this.#rows.get(name) ?? this.#addRow(name);
      row.dataset.state = state;
      show(part(row, '.mark'), STATES[state]);
      const own = sizes.get(name);
      write(part(row, '.use'), own ? `${count(own.tokens, 'token')} · ${own.calls === 0 ? 'never called' : count(own.calls, 'call')}` : '');
      if (!row.querySelector('form')) write(part(row, '.description'), visible(description));
      part(row, '[role=switch]').ariaChecked = String(state !== 'off');
      part(row, '[role=switch]').hidden = !mayChange;
      part(row, '.try').hidden = !mayChange || state !== 'on';
    }
  }

  /** @param {string} name */
  #addRow(name) {
    const row = fromTemplate('#tool');
    const [toggle, tryIt, outcome] = ['[role=switch]', '.try', '[role=status]'].map((selector) => part(row, selector));
    write(part(row, 'code'), name);
    toggle.ariaLabel = name;
    tryIt.ariaLabel = `Try ${name}`;
    onPress(toggle, outcome, async () => void (await api.turn(this.#server.name, toggle.ariaChecked !== 'true', name)));
    onPress(tryIt, outcome, async () => {
      const open = row.querySelector('form');
      if (open) open.remove();
      else await this.#addForm(row, name);
      tryIt.ariaExpanded = String(!open);
    });
    part(this.#root, 'ul').append(row);
    this.#rows.set(name, row);
    return row;
  }

  /** The list has only the start of a long description. @param {HTMLElement} row @param {string} name */
  async #addForm(row, name) {
    const [tool] = await api.tools(this.#server, name);
    write(part(row, '.description'), visible(tool.description));
    row.append(toolForm(this.#server.name, tool));
  }
}
