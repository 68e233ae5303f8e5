// Every page works without this file. It adds live updates and local times.

import { prepare, showSelections } from "./forms.js";
import "./keys.js";
import { morph } from "./morph.js";

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const offline = document.getElementById("offline");

function localise(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));
}

// The page is no longer theirs to see. What they typed stays, to be copied.
function leave() {
  stream?.close();
  offline.textContent = "You are signed out, or this is no longer there. Reload the page.";
  offline.hidden = false;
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
      if ([401, 403, 404].includes(response.status)) return leave();
      offline.hidden = Boolean(fresh);
      if (!fresh) return;
      localise(fresh);
      prepare(fresh);
      morph(document.getElementById("page"), fresh);
      showSelections();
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
    if (stream.readyState !== EventSource.CLOSED) return;
    redraw();
    setTimeout(listen, 3000);
  };
}

document.addEventListener("visibilitychange", listen);
window.addEventListener("beforeunload", () => stream?.close());
window.addEventListener("pageshow", listen);

localise(document);
