// A form that calls a tool, with a field for each property of its schema.
import * as api from './api.js';
import { field } from './field.js';
import { simplify } from './schema.js';
import { element, show } from './text.js';

const MAX_SHOWN = 100_000;

/** @param {any} block */
function textOfBlock({ type, text, uri, resource, mimeType }) {
  return text ?? [`[${[type, uri ?? resource?.uri ?? mimeType].filter(Boolean).join(' ')}]`, resource?.text].filter(Boolean).join('\n');
}

/** @param {Awaited<ReturnType<typeof api.callTool>>} reply */
function textOf({ result, error }) {
  if (error) return error.message;
  const blocks = Array.isArray(result.content) ? result.content : [];
  return blocks.map(textOfBlock).join('\n') || JSON.stringify(result.structuredContent ?? result, null, 2);
}

/** @param {string} server @param {api.Tool} tool */
export function toolForm(server, { name, inputSchema }) {
  const { properties = {}, required = [] } = simplify(inputSchema, inputSchema);
  const fields = Object.entries(properties).map(([key, schema]) => ({ key, ...field(key, schema, inputSchema, required.includes(key)) }));
  const whole = fields.length === 0 ? field('arguments', { ...inputSchema, default: {} }, inputSchema, false) : undefined;
  const button = element('button.primary', 'Call');
  const answer = Object.assign(element('pre'), { hidden: true, tabIndex: 0, role: 'status' });
  const form = element('form', ...(whole ? [whole] : fields).map(({ label }) => label), button, answer);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    show(answer, 'Calling… If a rule asks, the call waits under Approvals.');
    try {
      const members = fields.filter(({ json }) => json()).map(({ key, json }) => `${JSON.stringify(key)}:${json()}`);
      const reply = await api.callTool(server, name, whole?.json() || `{${members.join(',')}}`);
      const text = textOf(reply);
      answer.classList.toggle('bad', Boolean(reply.error ?? reply.result.isError));
      show(answer, text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}\n… The rest is left out.` : text);
    } catch (error) {
      answer.classList.add('bad');
      show(answer, /** @type {Error} */ (error).message);
    }
    button.ariaDisabled = null;
  });
  return form;
}
