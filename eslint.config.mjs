import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/target/'] },
  js.configs.recommended,
  { rules: { 'no-empty': ['error', { allowEmptyCatch: true }] } },
  { files: ['**/*.mjs', '**/*.cjs'], languageOptions: { globals: globals.node } },
  { files: ['**/dashboard/*.js', '**/dashboard*.test.mjs'], languageOptions: { globals: globals.browser } },
];
