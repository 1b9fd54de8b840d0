import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  { ignores: ['**/target/', '**/.venv/', 'io/web/types/'] },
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
  {
    files: ['io/inspect/src/dashboard/page/**', 'io/web/src/**', 'examples/hosts/web/page/**'],
    languageOptions: { globals: globals.browser },
  },
  // A test also has functions that run in the page.
  {
    files: ['tests/{dashboard,match,web}/**', 'benches/web/**', 'examples/hosts/web/*.js'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
