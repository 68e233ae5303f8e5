// Running a workflow's tests from its editor.

import { Follower, fingerprint, post, randomId, workflow } from "./following.js";

const run = new Follower("tests", document.getElementById("report"));

export const resumeTests = () => run.follow();

export function showWhetherStale(text) {
  document.getElementById("stale").hidden = !run.id || run.id.startsWith(fingerprint(text));
}

export async function runTests(spec) {
  const runId = fingerprint(spec) + randomId();
  run.keep(runId);
  run.say("Starting…", "active");
  const refusal = await post("tests", { spec, file: workflow, runId });
  if (run.id !== runId) return;
  if (!refusal) return void run.follow();
  run.keep(null);
  run.say(refusal, "bad");
}
