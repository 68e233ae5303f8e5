// While another form has something typed or chosen, one with `data-in-place` is sent without leaving the page.

import { toast } from "./forms.js";
import { walkOn } from "./keys.js";
import { fetchPage, localise, show } from "./pages.js";
import { forget } from "./typed.js";

window.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented) return;
  if (!form.matches("[data-in-place]") || !(form.closest("#unsent") || [...document.forms].some((it) => it !== form && "edited" in it.dataset))) return forget(form);
  event.preventDefault();
  sessionStorage.removeItem("done");
  if ("sending" in form.dataset) return;
  form.dataset.sending = "";
  const { page, ok, url } = await fetchPage(form.action, { method: "POST", body: new FormData(form) });
  delete form.dataset.sending;
  if (!page) return;
  if (!ok) return showRefusal(form, page);
  forget(form);
  form.closest("#unsent > *")?.remove();
  if (new URL(url).pathname !== location.pathname) {
    if (form.dataset.done) sessionStorage.setItem("done", form.dataset.done);
    return location.assign(url);
  }
  show(page);
  toast(form.dataset.done);
  walkOn();
});

// The server has drawn the form again, with what was sent and with its faults.
function showRefusal(form, page) {
  const refused = page.querySelector("form[data-about]");
  if (!refused) return;
  localise(refused);
  refused.dataset.edited = "";
  if (form.isConnected) form.replaceWith(refused);
  else document.getElementById("unsent").append(refused);
  refused.querySelector("[aria-invalid]")?.focus();
}
