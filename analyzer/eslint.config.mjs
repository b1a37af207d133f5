import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // The page joins its scripts into one, and tsc checks the names that they share.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text from a capture must stay text: use el().",
        })),
      ],
    },
  },
];
