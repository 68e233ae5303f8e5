// Following something that goes on in the engine. For each person and workflow, the browser keeps only its id.

import { morph } from "./morph.js";
import { fetchPage } from "./pages.js";

const ROOT = document.documentElement.dataset.root;
const UNKNOWN_AFTER_MS = 30_000;

export const workflow = document.getElementById("editor").dataset.name;
// Until a workflow is published, this is when its draft began. Ids end with it.
const began = document.getElementById("editor").dataset.began;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("") + began;

// An id that begins with this tells, after a reload too, which text it was about.
export function fingerprint(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return `${hash.toString(36)}-`;
}

// Gives why it was refused, or nothing.
export async function post(path, body = {}) {
  try {
    const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`${ROOT}api/workflows/${path}`, options);
    if (response.status === 401) return "You are signed out. Sign in again in another tab, and then try again here.";
    return response.ok ? undefined : (await response.json()).detail;
  } catch {
    return "Casework could not be reached. Try again.";
  }
}

// Keeps an element like its copy in the page /workflows/NAME/KIND/ID, until its status says that it has ended.
export class Follower {
  #round = 0;

  constructor(kind, element, draw = (change) => change()) {
    // Older releases kept one id for everybody who used the browser.
    const shared = `casework.${kind}.${workflow}`;
    Object.assign(this, { kind, element, draw, blank: element.cloneNode(true), key: `${shared}.${document.body.dataset.person}` });
    const id = localStorage.getItem(this.key) ?? localStorage.getItem(shared);
    this.id = id?.endsWith(began) ? id : null;
  }

  keep(id) {
    this.#round++;
    this.id = id;
    localStorage.setItem(this.key, id ?? "");
  }

  say(text, tone) {
    morph(this.element, this.blank.cloneNode(true));
    if (text) this.element.replaceChildren(Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text }));
  }

  async follow() {
    const [round, since] = [++this.#round, Date.now()];
    for (let wait = 50; this.id && round === this.#round; wait = Math.min(wait * 2, 800)) {
      const { page, status } = await fetchPage(`${ROOT}workflows/${workflow}/${this.kind}/${this.id}`);
      const fresh = page?.querySelector(`#${this.element.id}`);
      const state = fresh?.dataset.status;
      if (round !== this.#round) return;
      // What was never received, or is no longer kept, is "queued" for ever.
      if ((state === "queued" && Date.now() - since > UNKNOWN_AFTER_MS) || [404, 422].includes(status)) {
        this.keep(null);
        return this.say("What was begun here earlier is no longer known.", "plain");
      }
      if (fresh) this.draw(() => morph(this.element, fresh));
      if (["completed", "failed"].includes(state)) return;
      await pause(wait);
    }
  }
}
