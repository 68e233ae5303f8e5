// Every page works without this file. It adds live updates, local times and confirmations.

import { morph } from "./morph.js";

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const offline = document.getElementById("offline");

function localise(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));
}

let drawing = false;
let outOfDate = false;

async function redraw() {
  outOfDate = true;
  if (drawing) return;
  drawing = true;
  try {
    while (outOfDate) {
      outOfDate = false;
      const response = await fetch(location.href);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
      offline.hidden = Boolean(fresh);
      if (!fresh) return;
      localise(fresh);
      morph(document.getElementById("page"), fresh);
    }
  } catch {
    offline.hidden = false;
  } finally {
    drawing = false;
  }
}

let stream;

// A browser allows a host six connections, so a hidden tab gives up its own.
function listen() {
  stream?.close();
  if (document.hidden || !document.body.dataset.live) return;
  stream = new EventSource(document.body.dataset.live);
  stream.onmessage = redraw;
  stream.onerror = () => {
    offline.hidden = false;
    if (stream.readyState === EventSource.CLOSED) setTimeout(listen, 3000);
  };
}

function showWhatWasDone() {
  const toast = document.getElementById("toast");
  const done = sessionStorage.getItem("done");
  sessionStorage.removeItem("done");
  if (!done || !toast || document.querySelector("[data-refused]")) return;
  toast.textContent = done;
  toast.hidden = false;
  setTimeout(() => (toast.hidden = true), 3000);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { confirm: question, done, sentAt } = form.dataset;
  const doubleClick = Date.now() - Number(sentAt) < 1500;
  if (doubleClick || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sentAt = Date.now();
  if (done) sessionStorage.setItem("done", done);
});
document.addEventListener("visibilitychange", listen);
window.addEventListener("beforeunload", () => stream?.close());
window.addEventListener("pageshow", listen);

localise(document);
showWhatWasDone();
