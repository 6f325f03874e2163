// Line numbers and marks for core.ui.forms. After setting the text or replacing the list of findings from a
// script, send the textarea a "yaml:refresh" event. Tab is left alone, so the keyboard can always leave the editor.
(() => {
  const isEditor = (element) => element.matches?.(".yaml-editor textarea");

  function followScroll(area) {
    area.parentElement.style.setProperty("--scrolled", `${area.scrollTop}px`);
  }

  function draw(area) {
    const editor = area.parentElement;
    const numbers = area.value.split("\n").map((_, index) => index + 1);
    editor.querySelector(".yaml-numbers").textContent = numbers.join("\n");
    const tones = new Map();
    for (const { dataset } of document.querySelectorAll(`[data-yaml-for="${area.id}"]`)) {
      if (tones.get(dataset.line) !== "danger") tones.set(dataset.line, dataset.tone);
    }
    const marks = [...tones].map(([line, tone]) => {
      const mark = document.createElement("div");
      mark.className = `tone-${tone}`;
      mark.style.setProperty("--at", line);
      return mark;
    });
    editor.querySelector(".yaml-marks").replaceChildren(...marks);
    followScroll(area);
  }

  function goToLine(area, line) {
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    const end = start + (lines[line - 1] ?? "").length;
    area.focus();
    area.setSelectionRange(end, end);
    area.scrollTop = line * parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2;
  }

  function keepIndent(event) {
    const area = event.target;
    if (!isEditor(area) || event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    const indent = area.value.slice(0, area.selectionStart).split("\n").at(-1).match(/^ */)[0];
    // Unlike setting the value, this keeps the browser's undo history.
    if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  const drawAll = () => document.querySelectorAll(".yaml-editor textarea").forEach(draw);
  for (const name of ["input", "yaml:refresh"]) {
    document.addEventListener(name, ({ target }) => isEditor(target) && draw(target), true);
  }
  document.addEventListener("scroll", ({ target }) => isEditor(target) && followScroll(target), true);
  document.addEventListener("keydown", keepIndent);
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("[data-yaml-for]");
    if (link) goToLine(document.getElementById(link.dataset.yamlFor), Number(link.dataset.line));
  });
  document.addEventListener("htmx:afterSettle", drawAll);
  addEventListener("pageshow", drawAll);
})();
