// The inbox by keyboard, and Ctrl+Enter to send any form.
const cards = () => [...document.querySelectorAll("[data-walk]")];
const isTyping = (target) => target.matches("textarea, select, input:not([type=radio], [type=checkbox])");

function walk(from, by) {
  const all = cards();
  const next = all[from ? all.indexOf(from) + by : 0];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const card = target.closest("[data-walk]");
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const form = target.closest("form") ?? card?.querySelector("form");
    if (card) sessionStorage.setItem("walked", cards().indexOf(card));
    form?.requestSubmit(form.querySelector("button"));
  } else if (key === "Escape") {
    card?.focus();
    target.closest(".menu")?.removeAttribute("open");
    return;
  } else if (event.ctrlKey || event.metaKey || event.altKey || isTyping(target) || !cards().length) {
    return;
  } else if (key === "j" || key === "k") {
    walk(card, key === "j" ? 1 : -1);
  } else if (key === "x" && card) {
    card.querySelector("header input")?.click();
  } else if (key === "Enter" && target === card) {
    card.querySelector("form :is(input:not([type=hidden]), textarea, select, button)")?.focus();
  } else {
    return;
  }
  event.preventDefault();
});

// After an answer, go on with the question that has taken its place.
export function walkOn() {
  const walked = sessionStorage.getItem("walked");
  sessionStorage.removeItem("walked");
  if (walked !== null) (cards()[walked] ?? cards().at(-1))?.focus();
}

walkOn();
