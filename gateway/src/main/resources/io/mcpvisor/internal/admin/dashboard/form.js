// A form that calls a tool, with a field for each property of its schema.
import * as api from './api.js';
import { element, show } from './text.js';

const MAX_SHOWN = 100_000;

/** @typedef {{label: HTMLElement, json: () => string}} Field Its JSON is '' if it was left empty. */

/** @param {string} name @param {any} schema @param {boolean} required @returns {Field} */
function field(name, schema, required) {
  /** @type {unknown[] | undefined} */
  const choices = Array.isArray(schema.enum) ? schema.enum : schema.type === 'boolean' ? [true, false] : undefined;
  const isText = schema.type === 'string' && !choices;
  const isNumber = ['number', 'integer'].includes(schema.type);
  const control = /** @type {HTMLInputElement} */ (element(choices ? 'select' : isNumber ? 'input' : 'textarea'));
  if (choices) control.append(new Option(), ...choices.map((choice) => new Option(String(choice), JSON.stringify(choice))));
  else control.placeholder = 'default' in schema ? JSON.stringify(schema.default) : isText ? '' : isNumber ? 'A number' : 'JSON';
  control.required = required && !isText; // An empty text is a value too.
  control.setAttribute('rows', '1');
  const hint = typeof schema.description === 'string' ? [element('small.faint', schema.description)] : [];
  return {
    label: element('label', element('code', required ? `${name} *` : name), control, ...hint),
    json() {
      if (isText) return control.value || required ? JSON.stringify(control.value) : '';
      try {
        if (control.value.trim()) JSON.parse(control.value);
        return control.value.trim();
      } catch {
        throw new Error(`${name} must be ${isNumber ? 'a number' : 'JSON, such as "text" or ["a", "b"]'}.`);
      }
    },
  };
}

/** @param {Awaited<ReturnType<typeof api.callTool>>} reply */
function textOf({ result, error }) {
  if (error) return error.message;
  const blocks = Array.isArray(result.content) ? result.content : [];
  return blocks.map((/** @type {any} */ block) => block.text ?? `[${block.type}]`).join('\n') || JSON.stringify(result.structuredContent ?? result, null, 2);
}

/** @param {string} server @param {api.Tool} tool */
export function toolForm(server, { name, inputSchema: { properties = {}, required = [] } }) {
  const fields = Object.entries(properties).map(([key, schema]) => ({ key, ...field(key, Object(schema), required.includes(key)) }));
  const whole = fields.length === 0 ? field('arguments', { default: {} }, false) : undefined;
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
