// Sends the form to the server, and shows what comes back. The server escapes all of its HTML.

const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const controls = [...form.querySelectorAll("[data-column]")];
const controlOf = new Map(controls.map((control) => [control.dataset.column, control]));

let pending = null; // Aborts the request in flight.
let shown = null; // The answer on the page: what was typed for it, and how that was read.
let doubts = []; // Those on the page, which the visitor may confirm.
const confirmed = [];

/** By column, with null for a picker that is only partly filled in. */
function typed() {
  const text = (control) => (control.validity.badInput ? null : control.value);
  return Object.fromEntries(controls.map((control) => [control.dataset.column, text(control)]));
}

function examples() {
  return controls.filter((control) => control.closest(".example"));
}

function say(message, isProblem = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("caution", isProblem);
}

async function predict() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const submission = {
    typed: typed(),
    examples: examples().map((control) => control.dataset.column),
    confirmed,
    url: new URL("predict", location).href,
  };
  say("Working…");
  const reply = await ask(submission, signal);
  if (signal.aborted) return;
  say(reply.failure ?? "", "failure" in reply);
  showRemarks(reply.remarks ?? []);
  if (reply.answer) showAnswer(reply, submission.typed);
  markIfStale();
}

async function ask(submission, signal) {
  try {
    const headers = { "Content-Type": "application/json" };
    const body = JSON.stringify(submission);
    const response = await fetch("form", { method: "POST", headers, body, signal });
    if (response.ok) return await response.json();
    return { failure: "The server could not use these values. Reload this page, and try again." };
  } catch {
    return { failure: "The server did not answer. Try again in a moment." };
  }
}

function showRemarks(remarks) {
  controls.forEach(clearRemarks);
  for (const { column, html } of remarks) {
    const control = controlOf.get(column);
    control.setAttribute("aria-invalid", "true");
    byId(`${control.id}-remarks`).insertAdjacentHTML("beforeend", html);
  }
  const canConfirm = remarks.every((remark) => remark.severity === "doubt");
  doubts = canConfirm ? remarks : [];
  byId("confirm").hidden = doubts.length === 0;
  if (remarks.length === 0) return;
  const marked = form.querySelectorAll("[aria-invalid]");
  const fields = marked.length === 1 ? "the marked field" : `the ${marked.length} marked fields`;
  const choice = canConfirm ? ", or press “Predict anyway”" : "";
  say(`No answer yet: correct ${fields}${choice}.`, true);
  marked[0].focus({ preventScroll: true });
  marked[0].scrollIntoView({ block: "center" });
}

function clearRemarks(control) {
  control.removeAttribute("aria-invalid");
  byId(`${control.id}-remarks`).replaceChildren();
}

function showAnswer({ answer, values }, asked) {
  const changed = values.filter(([, value], at) => shown && value !== shown.values[at][1]);
  if (changed.length > 0) keepAsPrevious(changed);
  shown = { values, typed: JSON.stringify(asked) };
  byId("answer").innerHTML = answer;
  recallPreviousFigures();
  byId("answers").hidden = false;
  byId("current").focus({ preventScroll: true });
  byId("answers").scrollIntoView({ block: "start" });
}

function keepAsPrevious(changed) {
  const before = new Map(shown.values);
  byId("previous-answer").replaceChildren(...byId("answer").querySelectorAll(".lasting"));
  const items = changed.map(([column, value]) => {
    const item = document.createElement("li");
    item.append(element("b", `${column}:`), " ", element("span", before.get(column)));
    item.append(" → ", element("span", value));
    return item;
  });
  byId("changes").replaceChildren(...items);
  byId("previous").hidden = false;
}

/** On a phone the previous answer is out of sight, so each new figure has the old one below it. */
function recallPreviousFigures() {
  const lines = byId("answer").querySelectorAll(".before");
  byId("previous").querySelectorAll(".sentence strong").forEach((figure, at) => {
    lines[at].querySelector("b").innerHTML = figure.innerHTML;
    lines[at].hidden = false;
  });
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function markIfStale() {
  byId("stale").hidden = !shown || shown.typed === JSON.stringify(typed());
}

function edited(control) {
  pending?.abort(); // Its reply would be for other values.
  control.closest(".field").classList.remove("example");
  byId(`${control.id}-tag`)?.remove();
  byId("confirm").hidden = true;
  clearRemarks(control);
  say("");
  markIfStale();
}

function fill(control, value) {
  control.value = value;
  edited(control);
}

form.addEventListener("input", (event) => edited(event.target));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  predict();
});

form.addEventListener("click", ({ target }) => {
  if (!target.matches(".remarks button")) return;
  const control = target.closest(".field").querySelector("[data-column]");
  fill(control, target.value);
  control.focus();
});

byId("confirm").addEventListener("click", () => {
  confirmed.push(...doubts.map(({ column, message }) => [column, message]));
  predict();
});

byId("clear").addEventListener("click", () => examples().forEach((control) => fill(control, "")));
