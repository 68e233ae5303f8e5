// Every page works without this file. It adds live updates and local times.

import "./in_place.js";
import "./keys.js";
import { GONE, fetchPage, localise, sayOffline, show } from "./pages.js";
import { restoreTyped } from "./typed.js";

let drawing = false;
let outOfDate = false;
let isGone = false;
let stream;

async function redraw() {
  outOfDate = true;
  if (drawing) return;
  drawing = true;
  try {
    while (outOfDate) {
      outOfDate = false;
      const { page, status } = await fetchPage(location.href);
      isGone = GONE.includes(status);
      if (isGone) stream?.close();
      if (!page) return;
      show(page);
    }
  } finally {
    drawing = false;
  }
}

// A browser allows a host six connections, so a hidden tab gives up its own.
function listen() {
  stream?.close();
  if (document.hidden || !document.body.dataset.live) return;
  stream = new EventSource(document.body.dataset.live);
  stream.onmessage = redraw;
  stream.onerror = () => {
    if (!isGone) sayOffline();
    if (stream.readyState !== EventSource.CLOSED) return;
    redraw();
    setTimeout(listen, 3000);
  };
}

document.addEventListener("visibilitychange", listen);
window.addEventListener("beforeunload", () => stream?.close());
window.addEventListener("pageshow", listen);

localise(document);
restoreTyped();
