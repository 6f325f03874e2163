const reference = document.getElementById("reference");
const root = document.documentElement;
const followTheme = () => root.classList.toggle("dark-mode", root.dataset.bsTheme === "dark");
followTheme();
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-bs-theme"] });

SwaggerUIBundle({
  domNode: reference,
  url: `${reference.dataset.schema}?format=json`,
  // Deep links would put a link inside each button, and the highlighter's colours are too faint.
  deepLinking: false,
  syntaxHighlight: false,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
});

// Swagger UI gives its fields no names, and keeps the keyboard out of its scrolling examples.
new MutationObserver(() => {
  for (const field of reference.querySelectorAll(".opblock :is(select, input, textarea):not([aria-label])")) {
    field.setAttribute("aria-label", field.closest("[data-param-name]")?.dataset.paramName ?? "Request body");
  }
  for (const example of reference.querySelectorAll(".opblock pre:not([tabindex])")) example.tabIndex = 0;
}).observe(reference, { childList: true, subtree: true });
