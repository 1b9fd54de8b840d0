import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  { ignores: ['**/target/', '**/.venv/'] },
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', { code: 120 }],
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...markup.map((property) => ({ property, message: 'Use `h`.' }))],
    },
  },
  { files: ['io/inspect/src/dashboard/page/**'], languageOptions: { globals: globals.browser } },
  // A test also has functions that run in the page.
  { files: ['tests/dashboard/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
