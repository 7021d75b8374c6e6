// Reads and shows JSON without changing what it says.

/** Indenting a longer text would only make it harder to scroll through. */
const MAX_INDENTED = 20_000;
const MAX_DEPTH = 12;

/** Keeps the digits of a long integer, in browsers that can. Such a value can only be written as JSON again. @param {string} text */
export function parse(text) {
  const { rawJSON } = /** @type {any} */ (JSON);
  /** @param {string} _key @param {unknown} value @param {{source: string}} [context] */
  const exact = (_key, value, context) => (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? rawJSON(context?.source) : value);
  return rawJSON && /\d{16}/.test(text) ? JSON.parse(text, exact) : JSON.parse(text);
}

/** Escapes the characters that have no shape, or that reorder the text around them. @param {string} text */
export const visible = (text) =>
  text.replace(/\p{Cf}/gu, (hidden) => hidden.split('').map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join(''));

/** Puts each member on a line. It does not parse, which would drop a key that stands twice. @param {string} text JSON */
export function indented(text) {
  if (text.length > MAX_INDENTED) return text;
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, MAX_DEPTH)))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|{\s*}|\[\s*]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') return (depth++, token + newLine());
    if (token === '}' || token === ']') return (depth--, newLine() + token);
    return token === ',' ? token + newLine() : token === ':' ? ': ' : token.trim();
  });
}
