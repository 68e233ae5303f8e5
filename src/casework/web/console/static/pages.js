// Fetching a page in the background, and making this one like it.

import { prepare, showSelections } from "./forms.js";
import { morph } from "./morph.js";

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const offline = document.getElementById("offline");
const NOT_CONNECTED = offline?.textContent;
export const GONE = [401, 403, 404];

export function localise(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));
}

export function sayOffline(why = NOT_CONNECTED) {
  offline.textContent = why;
  offline.hidden = false;
}

// Without a `page`, the person has been told why. What they typed stays, to be copied.
export async function fetchPage(address, options) {
  try {
    const response = await fetch(address, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
    if (page) offline.hidden = true;
    else if (GONE.includes(response.status)) sayOffline("You are signed out, or this is no longer there. Reload the page.");
    else sayOffline();
    return { page, ok: response.ok, status: response.status };
  } catch {
    sayOffline();
    return {};
  }
}

export function show(fresh) {
  localise(fresh);
  prepare(fresh);
  morph(document.getElementById("page"), fresh);
  showSelections();
}
