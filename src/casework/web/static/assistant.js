// The assistant's pane in the editor.

import { Follower, fingerprint, post, randomId, workflow } from "./following.js";
import { toast } from "./forms.js";

const byId = (id) => document.getElementById(id);
const [form, talk] = [byId("instruct"), byId("talk")];
const session = new Follower("assist", byId("session"), keepingTheLatestInView);

function keepingTheLatestInView(change) {
  const wasAtTheEnd = talk.scrollHeight - talk.scrollTop - talk.clientHeight < 40;
  change();
  if (wasAtTheEnd) showLatest();
}

function showLatest() {
  const turn = [...talk.querySelectorAll("[id^=turn-]")].at(-1);
  if (turn?.querySelector("#proposal")) talk.scrollTop += turn.getBoundingClientRect().top - talk.getBoundingClientRect().top - 16;
  else talk.scrollTop = talk.scrollHeight;
}

function complain(why) {
  Object.assign(byId("not-sent"), { textContent: why ?? "", hidden: !why });
}

export function startAssistant(text, replaceText) {
  // An instruction that is sent again keeps its id, in case the first one did arrive.
  let unsure;

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.stopPropagation();
    const [instruction, about] = [form.elements.instruction.value, fingerprint(text())];
    if (unsure?.instruction !== instruction || !unsure.turnId.startsWith(about)) unsure = { instruction, turnId: about + randomId() };
    session.keep(session.id ?? randomId());
    const refusal = await post("assist", { ...unsure, spec: text(), file: workflow, sessionId: session.id });
    complain(refusal);
    if (!refusal && form.elements.instruction.value === instruction) form.reset();
    if (!refusal) [unsure, talk.scrollTop] = [undefined, talk.scrollHeight];
    session.follow();
  });

  byId("stop").addEventListener("click", async () => complain(await post(`assist/${session.id}/stop`)));

  byId("afresh").addEventListener("click", async () => {
    if (!confirm("Begin a new session? The assistant stops, and forgets this one.")) return;
    if (session.element.dataset.status === "running") await post(`assist/${session.id}/stop`);
    session.keep(null);
    session.say();
    complain();
  });

  talk.addEventListener("click", ({ target }) => {
    if (target.id !== "take") return;
    const spec = byId("proposed").textContent;
    const isAsAsked = spec === text() || byId("proposal").dataset.turn.startsWith(fingerprint(text()));
    if (!isAsAsked && !confirm("The text has changed since you asked. Replace it all the same?")) return;
    replaceText(spec);
    toast("It is in the editor, and not yet saved. Undo takes it back.");
  });

  document.querySelector("[name=panel][value=assistant]").addEventListener("change", showLatest);
  session.follow();
}
