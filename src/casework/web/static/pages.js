// Fetching a page in the background, and making this one like it.

import { prepare, showSelections } from "./forms.js";
import { morph } from "./morph.js";
import { rescueTyped, restoreTyped } from "./typed.js";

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
    const response = await fetch(address, { ...options, headers: { "time-zone": localTime.resolvedOptions().timeZone } });
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    const page = answer.getElementById("page");
    if (page) offline.hidden = true;
    else if (GONE.includes(response.status)) sayOffline("You are signed out, or this is no longer there. Reload the page.");
    else sayOffline(answer.querySelector("[role=alert]")?.textContent);
    return { page, ok: response.ok, status: response.status, url: response.url };
  } catch {
    sayOffline();
    return {};
  }
}

export function show(fresh) {
  localise(fresh);
  prepare(fresh);
  rescueTyped(fresh);
  morph(document.getElementById("page"), fresh);
  restoreTyped();
  showSelections();
}
