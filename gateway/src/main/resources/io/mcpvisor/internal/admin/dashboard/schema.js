// Reads as much of a JSON Schema as a form needs.

const MAX_REFERENCES = 8;
const MAX_DEPTH = 4;

/** A schema with references can describe far more keys than it has. */
const MAX_KEYS = 200;

/** @param {any} schema @param {any} root */
function dereference(schema, root) {
  let found = Object(schema);
  for (let step = 0; step < MAX_REFERENCES && typeof found.$ref === 'string'; step++) {
    const { $ref, ...own } = found;
    const names = $ref.split('/').slice(1).map((/** @type {string} */ name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
    found = { ...($ref.startsWith('#') && names.reduce((/** @type {any} */ holder, /** @type {string} */ name) => holder?.[name], root)), ...own };
  }
  return found;
}

/** Looks through references, and through a choice between one schema and null, which becomes `nullable`. @param {any} written @param {any} root */
export function simplify(written, root) {
  const { anyOf, oneOf, allOf, ...schema } = dereference(written, root);
  const choices = [anyOf ?? oneOf ?? allOf ?? []].flat().map((choice) => dereference(choice, root));
  const others = choices.filter(({ type }) => type !== 'null');
  const merged = others.length === 1 ? { ...others[0], ...schema } : { ...schema, choices: others };
  const types = [merged.type ?? []].flat();
  const nullable = others.length < choices.length || types.includes('null');
  return { ...merged, type: types.filter((type) => type !== 'null').join(' or '), nullable };
}

/** Describes a value in one line, as in `[{"path": string, "line"?: integer}]`. @param {any} written @param {any} root */
export function shapeOf(written, root) {
  let keys = 0;
  /** @param {any} part @param {number} depth @returns {string} */
  function describe(part, depth) {
    if (depth > MAX_DEPTH || ++keys > MAX_KEYS) return '…';
    const { type, choices = [], items, properties, required, enum: values } = simplify(part, root);
    const member = (/** @type {[string, any]} */ [key, value]) => `${JSON.stringify(key)}${[required].flat().includes(key) ? '' : '?'}: ${describe(value, depth + 1)}`;
    if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ');
    if (properties) return `{${Object.entries(properties).map(member).join(', ')}}`;
    if (type === 'array') return `[${describe(items, depth + 1)}]`;
    return choices.map((/** @type {any} */ choice) => describe(choice, depth + 1)).join(' | ') || type || 'any value';
  }
  return describe(written, 0);
}
