// What forms gain from script: confirmations, the browser's time zone, selections, and a word when done.

const ROOM_FOR_TEXT = 2 ** 16;

export function prepare(root) {
  for (const input of root.querySelectorAll("[data-zone]")) {
    if (!input.value) input.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);
  }
}

export function showSelections() {
  for (const form of document.querySelectorAll("[data-selection]")) {
    const none = ![...form.elements].some((element) => element.checked);
    for (const button of form.querySelectorAll("button")) button.disabled = none;
  }
}

export function toast(text) {
  const element = document.getElementById("toast");
  if (!text || !element) return;
  element.textContent = text;
  element.hidden = false;
  setTimeout(() => (element.hidden = true), 3000);
}

const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { confirm: question, done } = { ...form.dataset, ...event.submitter?.dataset };
  const doubleClick = Date.now() - sentAt.get(form) < 1500;
  if (doubleClick || (question && !confirm(question))) return event.preventDefault();
  sentAt.set(form, Date.now());
  if (done) sessionStorage.setItem("done", done);
});

// The server would refuse the whole request, and everything that was typed with it.
function checkFileSizes(form) {
  const inputs = [...form.elements].filter((element) => element.type === "file");
  const [size, most] = [inputs.flatMap((it) => [...it.files]).reduce((sum, file) => sum + file.size, 0), document.body.dataset.mostBytes];
  const why = `These files are over the limit of ${most / 2 ** 20} MiB together. Choose smaller ones, or fewer at once.`;
  for (const input of inputs) input.setCustomValidity(size > most - ROOM_FOR_TEXT && input.files.length ? why : "");
  inputs.find((it) => !it.validity.valid)?.reportValidity();
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) {
    for (const box of target.closest("table").querySelectorAll("td > input:enabled")) box.checked = target.checked;
  }
  if (target.type === "file") checkFileSizes(target.form);
  if (target.matches("[data-resubmit]")) target.form.requestSubmit(target.form.querySelector("button"));
  showSelections();
});

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const source = document.getElementById(target.dataset.copy);
  source?.select();
  if (source && navigator.clipboard) await navigator.clipboard.writeText(source.value).then(() => toast("Copied."));
});

prepare(document);
showSelections();
if (document.querySelector("[data-refused]")) document.querySelector("[aria-invalid]")?.focus();
else toast(sessionStorage.getItem("done"));
sessionStorage.removeItem("done");
