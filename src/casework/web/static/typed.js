// Keeps what a person has typed into a form with `data-remember`: through a reload, a visit to another page,
// and a live update that takes the form away. It lasts as long as the browser's tab.

const keyOf = (name) => `typed.${document.body.dataset.person}.${name}`;
// A question's form has an id of its own on every page. Other forms have the same id on many pages.
const nameOf = (form) => (form.dataset.about ? form.id : `${location.pathname}#${form.id}`);
const controlsOf = (form) => [...form.elements].filter((it) => it.name && !["hidden", "file", "password", "submit"].includes(it.type));
const isTicked = (control) => ["checkbox", "radio"].includes(control.type);
const valueOf = (control) => (isTicked(control) ? control.checked : control.value);
const slotOf = (control) => (isTicked(control) ? `${control.name}=${control.value}` : control.name);

export const recall = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

export function remember(name, value) {
  try {
    if (value === null) sessionStorage.removeItem(keyOf(name));
    else sessionStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {
    // The tab's storage is full. The text is still in the page.
  }
}

export function forget(form) {
  remember(nameOf(form), null);
  delete form.dataset.edited;
}

function isChanged(control) {
  if (control.options) return control.selectedIndex !== Math.max([...control.options].findIndex((it) => it.defaultSelected), 0);
  return valueOf(control) !== (isTicked(control) ? control.defaultChecked : control.defaultValue);
}

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches("[data-remember]")) return;
  const changed = controlsOf(form).filter(isChanged);
  form.dataset.edited = "";
  remember(nameOf(form), changed.length ? Object.fromEntries(changed.map((it) => [slotOf(it), valueOf(it)])) : null);
});

document.addEventListener("reset", ({ target }) => forget(target));

export function restoreTyped() {
  for (const form of document.querySelectorAll("form[data-remember]:not([data-edited])")) {
    const typed = recall(nameOf(form)) ?? {};
    for (const control of controlsOf(form).filter((it) => slotOf(it) in typed)) {
      control[isTicked(control) ? "checked" : "value"] = typed[slotOf(control)];
      form.dataset.edited = "";
    }
  }
  // An answer for many questions would approve a document as it was before the person's edit.
  for (const box of document.querySelectorAll("[data-unless-edited]")) {
    if (!(box.dataset.field in (recall(box.dataset.unlessEdited) ?? {}))) continue;
    Object.assign(box, { checked: false, disabled: true });
    box.closest("tr").querySelector("[data-edited-note]").hidden = false;
  }
}

// Call this before the page is made like `fresh`.
export function rescueTyped(fresh) {
  for (const form of document.querySelectorAll("form[data-about][data-edited]:not([data-sending], #unsent *)")) {
    if (fresh.querySelector(`#${CSS.escape(form.id)}`)) continue;
    const create = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
    const [card, dismiss, focused] = [create("section", "card padded stack"), create("button", "button", "Dismiss"), document.activeElement];
    const note = create("p", "note warn", "This question has left the page, most likely because somebody else has answered it. What you typed was not sent, and is kept here.");
    note.role = "alert";
    note.append(dismiss);
    dismiss.addEventListener("click", () => (forget(form), card.remove()));
    card.append(create("h2", "", form.dataset.about), note, form);
    document.getElementById("unsent").append(card);
    if (form.contains(focused)) focused.focus();
  }
  for (const form of document.querySelectorAll("#unsent form")) {
    if (fresh.querySelector(`#${CSS.escape(form.id)}`)) form.closest("section").remove();
  }
}
