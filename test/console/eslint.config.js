import js from "@eslint/js";
import globals from "globals";

// "make lint" runs ESLint in the repository's root.
export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error", eqeqeq: "error",
      "no-shadow": "error", "prefer-const": "error", "max-len": ["error", 120],
    },
  },
  { languageOptions: { globals: globals.browser } },
  { files: ["test/console/*.js"], languageOptions: { globals: globals.node } },
];
