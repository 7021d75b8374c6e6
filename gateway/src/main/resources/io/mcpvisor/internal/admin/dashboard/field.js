// One field of a tool's form.
import { shapeOf, simplify } from './schema.js';
import { element } from './text.js';

/** What may be typed for each kind of number, and its name. @type {Map<string, [RegExp, string]>} */
const NUMBERS = new Map([
  ['integer', [/^-?(0|[1-9]\d*)$/, 'a whole number']],
  ['number', [/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/, 'a number']],
]);

/** @typedef {{label: HTMLElement, json: () => string}} Field Its JSON is '' if it was left empty. */

/** @param {unknown[]} choices @param {string} usual What the tool gets if none is chosen. */
function select(choices, usual) {
  const areWords = choices.every((choice) => typeof choice === 'string' && choice.trim());
  return element('select', new Option(usual && `(${usual})`, ''), ...choices.map((choice) => new Option(areWords ? String(choice) : JSON.stringify(choice), JSON.stringify(choice))));
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} name @param {any} written @param {any} root The tool's whole schema. @param {boolean} required @returns {Field} */
export function field(name, written, root, required) {
  const schema = simplify(written, root);
  const choices = Array.isArray(schema.enum) ? schema.enum : 'const' in schema ? [schema.const] : schema.type === 'boolean' ? [true, false] : undefined;
  const isText = schema.type === 'string' && !choices;
  const [digits, numberName] = NUMBERS.get(schema.type) ?? [];
  const usual = 'default' in schema ? JSON.stringify(schema.default) : '';
  // A required member that is left empty gets the value that its field shows.
  const ifEmpty = required ? usual || (schema.nullable ? 'null' : '') : '';
  const control = /** @type {HTMLInputElement} */ (choices ? select(choices, ifEmpty || usual) : element(digits ? 'input' : 'textarea'));
  if (!choices) control.placeholder = ifEmpty || usual || (isText ? '' : digits ? 'A number' : 'JSON');
  control.required = required && !ifEmpty;
  control.setAttribute('rows', '1');
  const hints = [
    !choices && !isText && !digits && element('small.faint.mono', shapeOf(written, root)),
    typeof schema.description === 'string' && element('small.faint', schema.description),
  ];
  return {
    label: element('label', element('code', required ? `${name} *` : name), control, ...hints.filter((hint) => hint !== false)),
    json() {
      const typed = isText ? control.value : control.value.trim();
      if (!typed) return ifEmpty;
      if (isText) return JSON.stringify(typed);
      if (digits && !choices ? digits.test(typed) : isJson(typed)) return typed;
      throw new Error(`${name} must be ${numberName ?? 'JSON, such as "text" or ["a", "b"]'}.`);
    },
  };
}
