// Saves each control of the priority policy as it changes, and puts it back if that fails.

const BUSY_TIMEOUT_MS = 60_000;
const page = document.getElementById("priority");
const loaded = document.getElementById("saved-policy");
let saved = JSON.parse(loaded.textContent);
loaded.remove();
// One at a time, since each save needs the version that the one before it made.
let queue = Promise.resolve();
// The latest change of each control that has no answer yet.
const unanswered = new Map();

const isSwitch = (control) => control.type === "checkbox";
const savedValue = (policy, control) => control.name.split(".").reduce((part, key) => part[key], policy);

function say(control, state, text) {
  const line = control.closest("[data-setting]").querySelector(".save-state");
  line.dataset.state = state;
  line.textContent = text;
}

function showSaved(answered, earlier) {
  for (const control of page.querySelectorAll("[name]")) {
    const typedSince = control.type === "text" && control.value !== String(savedValue(earlier, control));
    if (unanswered.has(control) || (control !== answered && typedSince)) continue;
    control[isSwitch(control) ? "checked" : "value"] = savedValue(saved, control);
  }
  for (const name of page.querySelectorAll("[data-label-of]")) name.textContent = saved[`${name.dataset.labelOf}_label`];
}

function showWarnings(warnings) {
  const notice = document.getElementById("priority-warnings");
  notice.hidden = !warnings.length;
  notice.lastElementChild.textContent = warnings.join(" ");
}

async function send(name, value) {
  try {
    const response = await fetch(location.pathname, {
      method: "POST",
      headers: { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value },
      body: new URLSearchParams({ [name]: value, version: saved.version }),
      signal: AbortSignal.timeout(BUSY_TIMEOUT_MS),
    });
    if (response.redirected) return { error: "You have been signed out. Reload the page to sign in." };
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    if (response.status === 403) return { error: "Your sign-in no longer allows this. Reload the page." };
    return { error: `The portal answered with error ${response.status}. Try again.` };
  } catch {
    return { error: "The portal could not be reached. Reload the page to see what is in effect." };
  }
}

page.addEventListener("change", ({ target: control }) => {
  const change = { value: isSwitch(control) ? control.checked : control.value };
  unanswered.set(control, change);
  for (const line of page.querySelectorAll(".save-state[data-state=saved]")) line.dataset.state = line.textContent = "";
  say(control, "saving", "Saving…");
  queue = queue.then(async () => {
    const earlier = saved;
    const { policy, error, ranking } = await send(control.name, change.value);
    saved = policy ?? saved;
    if (unanswered.get(control) === change) {
      unanswered.delete(control);
      say(control, error ? "failed" : "saved", error ? `Not saved. ${error}` : "Saved");
    }
    showSaved(control, earlier);
    if (ranking) document.getElementById("ranking").innerHTML = ranking;
    // A renaming doesn't write to the clusters, so it learns nothing new about them.
    if (!error && !control.name.endsWith("_label")) showWarnings(policy.warnings);
  });
});

addEventListener("beforeunload", (event) => unanswered.size && event.preventDefault());
