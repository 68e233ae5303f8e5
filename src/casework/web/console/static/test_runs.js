// Running a workflow's tests, and following the run. The browser keeps its id and nothing else.

import { morph } from "./morph.js";
import { fetchPage } from "./pages.js";

const UNKNOWN_AFTER_MS = 30_000;

const keyOf = (name) => `casework.test-run.${name}`;
const report = () => document.getElementById("report");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let followed;

// An id begins with this, so that it tells after a reload too whether its run was of this text.
function fingerprint(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return `${hash.toString(36)}-`;
}

export function showWhetherStale(text) {
  document.getElementById("stale").hidden = !followed || followed.startsWith(fingerprint(text));
}

function say(text, tone) {
  report().replaceChildren(Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text }));
}

export async function runTests(name, spec) {
  const runId = fingerprint(spec) + crypto.getRandomValues(new Uint32Array(3)).join("");
  followed = undefined;
  localStorage.setItem(keyOf(name), runId);
  say("Starting…", "active");
  try {
    const body = JSON.stringify({ spec, file: name, runId });
    const response = await fetch("/api/workflows/tests", { method: "POST", headers: { "content-type": "application/json" }, body });
    if (response.ok) return void follow(name);
    forget(name, (await response.json()).detail);
  } catch {
    forget(name, "Casework could not be reached. Run the tests again.");
  }
}

function forget(name, why) {
  localStorage.removeItem(keyOf(name));
  followed = undefined;
  say(why, "bad");
}

export async function follow(name) {
  const [runId, began] = [localStorage.getItem(keyOf(name)), Date.now()];
  followed = runId;
  for (let wait = 50; runId && followed === runId; wait = Math.min(wait * 2, 1000)) {
    const { page, status } = await fetchPage(`/workflows/${name}/tests/${runId}`);
    const fresh = page?.querySelector("#report");
    if (followed !== runId) return;
    // A run that was never received, or whose time is over, is "queued" for ever.
    const isUnknown = fresh?.dataset.status === "queued" && Date.now() - began > UNKNOWN_AFTER_MS;
    if (isUnknown || [404, 422].includes(status)) return forget(name, "That run is no longer known. Run the tests again.");
    if (fresh) morph(report(), fresh);
    if (["completed", "failed"].includes(report().dataset.status) && fresh) return;
    await pause(wait);
  }
}
