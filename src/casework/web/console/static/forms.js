// What forms gain from script: confirmations, the browser's time zone, selections, and a word when done.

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

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { confirm: question, done, sentAt } = { ...form.dataset, ...event.submitter?.dataset };
  const doubleClick = Date.now() - Number(sentAt) < 1500;
  if (doubleClick || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sentAt = Date.now();
  if (done) sessionStorage.setItem("done", done);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) {
    for (const box of target.closest("table").querySelectorAll("td input:enabled")) box.checked = target.checked;
  }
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
