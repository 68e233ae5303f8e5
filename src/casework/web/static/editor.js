// The workflow editor: CodeMirror on the form's text area, and the form sent without leaving the page.

import { startAssistant } from "./assistant.js";
import { completeFromSchema } from "./completion.js";
import { toast } from "./forms.js";
import { fetchPage, show } from "./pages.js";
import { resumeTests, runTests, showWhetherStale } from "./test_runs.js";
import { recall, remember } from "./typed.js";

const CHECK_AFTER_MS = 400;

const form = document.getElementById("editor");
const area = form.elements.text;
// Without CodeMirror, which a build with no access to npm lacks, the text area does.
const mirror = window.CodeMirror?.fromTextArea(area, {
  mode: withExpressions(),
  lineNumbers: true,
  indentUnit: 2,
  gutters: ["CodeMirror-lint-markers"],
  lint: { getAnnotations: annotations, lintOnChange: false, highlightLines: true },
  screenReaderLabel: "The workflow. Escape leaves the editor.",
  extraKeys: {
    Tab: (editor) => editor.execCommand(editor.somethingSelected() ? "indentMore" : "insertSoftTab"),
    "Shift-Tab": "indentLess",
    Esc: () => document.querySelector("[name=panel]:checked").focus(),
  },
  tabSize: 2,
});
mirror?.getScrollerElement().setAttribute("tabindex", 0);
const text = () => mirror?.getValue() ?? area.value;

function withExpressions() {
  CodeMirror.defineMode("workflow", (config) => {
    const yaml = CodeMirror.getMode(config, "yaml");
    return {
      startState: () => ({ yaml: CodeMirror.startState(yaml), inside: false }),
      copyState: (state) => ({ ...state, yaml: CodeMirror.copyState(yaml, state.yaml) }),
      token(stream, state) {
        if (!state.inside && !stream.match("${{")) return yaml.token(stream, state.yaml);
        state.inside = !stream.match(/.*?}}/);
        if (state.inside) stream.skipToEnd();
        return "expression";
      },
    };
  });
  return "workflow";
}

// The server counts characters, and JavaScript their UTF-16 units.
function position(editor, { line, column = 1 }) {
  const written = editor.getLine(line - 1) ?? "";
  return { line: line - 1, ch: [...written].slice(0, column - 1).join("").length };
}

function annotations(_text, _options, editor) {
  return [...document.querySelectorAll("#faults [data-line]")].map((link) => {
    const from = position(editor, link.dataset);
    const word = /^[^\s,\]}]*/.exec((editor.getLine(from.line) ?? "").slice(from.ch))[0];
    return { from, to: { ...from, ch: from.ch + (word.length || 1) }, message: link.nextElementSibling.textContent };
  });
}

function goTo(place) {
  if (!mirror) return area.focus();
  mirror.focus();
  mirror.setCursor(position(mirror, place));
  mirror.scrollIntoView(null, 120);
}

const unsavedKey = () => `editor.${location.pathname}.${new URLSearchParams(location.search).get("author") ?? ""}`;
let saved = text();
let sending = Promise.resolve();
let timer;

// One at a time, so that each carries the revision that the one before has brought.
function send(address, done, next) {
  sending = sending.then(async () => {
    const [body, sent] = [new FormData(form), text()];
    body.set("text", sent);
    const { page, ok } = await fetchPage(address, { method: "POST", body });
    if (!page) return;
    if (done && ok) {
      saved = sent;
      remember(unsavedKey(), null);
      history.replaceState(null, "", location.pathname);
      toast(done);
    }
    show(page);
    if (sent === text()) mirror?.performLint();
    showState();
    if (next && ok) location.assign(next);
  });
}

function replaceText(spec) {
  if (mirror) return mirror.setValue(spec);
  area.value = spec;
  changed();
}

function showState() {
  document.getElementById("unsaved").hidden = text() === saved;
  showWhetherStale(text());
  const { base, revision } = form.elements;
  remember(unsavedKey(), text() === saved ? null : { text: text(), base: base.value, revision: revision.value });
}

// The version and the revision come back too, so that a save still notices what was saved elsewhere meanwhile.
function restoreUnsaved() {
  const unsaved = recall(unsavedKey());
  if (!unsaved || unsaved.text === text()) return;
  [form.elements.base.value, form.elements.revision.value] = [unsaved.base, unsaved.revision];
  replaceText(unsaved.text);
  toast("Your unsaved text is back. Undo returns to the saved one.");
}

function restorePanel() {
  const choice = document.getElementById("pane-choice");
  choice.addEventListener("change", ({ target }) => remember(`panel.${location.pathname}`, target.value));
  const panel = !new URLSearchParams(location.search).has("panel") && recall(`panel.${location.pathname}`);
  if (panel) choice.querySelector(`[value=${panel}]`).checked = true;
}

function changed() {
  showState();
  clearTimeout(timer);
  timer = setTimeout(send, CHECK_AFTER_MS, "?intent=check");
}

if (mirror?.showHint) completeFromSchema(mirror);
if (mirror) mirror.on("changes", changed);
else area.addEventListener("input", changed);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  event.stopPropagation();
  const button = event.submitter ?? document.getElementById("save");
  if (button.id === "test") {
    document.querySelector("[name=panel][value=tests]").checked = true;
    return runTests(text()).then(showState);
  }
  clearTimeout(timer);
  if (button.id === "replay") send("?intent=save", "The draft was saved.", `/replays/new?agent=${form.dataset.name}&draft=true`);
  else send(button.formAction, button.dataset.done);
});

document.addEventListener(
  "keydown",
  (event) => {
    const id = (event.ctrlKey || event.metaKey) && { s: "save", Enter: "test" }[event.key];
    if (!id || (id === "test" && event.target.closest("#instruct"))) return;
    event.preventDefault();
    event.stopPropagation();
    document.getElementById(id).click();
  },
  { capture: true },
);

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-line]");
  if (!link) return;
  event.preventDefault();
  goTo(link.dataset);
});

// Discarding has asked already.
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.target.dataset.confirm) return;
  saved = text();
  showState();
});
window.addEventListener("beforeunload", (event) => text() !== saved && event.preventDefault());

const firstChange = document.querySelector("#changes .completed td:nth-child(2)");
if (firstChange?.checkVisibility()) goTo({ line: firstChange.textContent });
restorePanel();
restoreUnsaved();
resumeTests();
startAssistant(text, replaceText);
showState();
