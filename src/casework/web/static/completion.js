// Completes keys, tools and their arguments in the workflow editor, from the JSON Schema of a workflow.

const LINE = /^(\s*(?:-\s+)?)([\w-]*)(:\s*(.*))?$/;

export async function completeFromSchema(editor) {
  const answer = await fetch(document.getElementById("workflow-schema").href).catch(() => null);
  if (!answer?.ok) return;
  const schema = await answer.json();
  const show = () => editor.showHint({ hint: () => choicesAtCursor(editor, schema), completeSingle: false });
  editor.getWrapperElement().dataset.completes = "";
  editor.addKeyMap({ "Ctrl-Space": show });
  editor.on("inputRead", (_, change) => /^[\w.]$/.test(change.text.join("")) && show());
}

function choicesAtCursor(editor, schema) {
  const cursor = editor.getCursor();
  const lines = editor.getValue().split("\n");
  const [, indent, key, colon, value] = LINE.exec(lines[cursor.line].slice(0, cursor.ch)) ?? [];
  if (indent === undefined) return null;
  const { properties, written } = mappingAt(lines, cursor.line, indent.length, schema);
  const typed = colon ? value : key;
  const choices = colon
    ? (variantsOf(properties[key], schema).find((it) => it.enum)?.enum ?? []).map((it) => ({ text: String(it) }))
    : Object.keys(properties)
        .filter((it) => !(it in written))
        .map((it) => ({ text: `${it}: `, displayText: it }));
  const list = choices.filter((it) => it.text.startsWith(typed));
  // With no list open, Enter makes a new line after a value that is complete.
  if (list.some((it) => it.text === typed)) return null;
  return { list, from: { line: cursor.line, ch: cursor.ch - typed.length }, to: cursor };
}

// Returns the keys that the mapping around a line may have, and those that it has on other lines.
function mappingAt(lines, at, column, schema) {
  const { written, parent } = neighbours(lines, at, column);
  if (!parent) return { properties: column ? {} : schema.properties, written };
  const outer = mappingAt(lines, parent.at, parent.column, schema);
  const isCall = parent.key === "with" && outer.written.uses;
  const ofTool = isCall && schema.$defs.Step.allOf.find((it) => it.if.properties.uses.const === outer.written.uses);
  const own = isCall ? ofTool?.then.properties.with : outer.properties[parent.key];
  return { properties: variantsOf(own, schema).find((it) => it.properties)?.properties ?? {}, written };
}

function neighbours(lines, at, column) {
  const written = {};
  let parent = null;
  for (const direction of [-1, 1]) {
    let isSameItem = direction > 0 || !startsItem(lines[at]);
    for (let other = at + direction; other in lines; other += direction) {
      const [, indent, key, colon, value] = LINE.exec(lines[other]) ?? [];
      if (!colon || indent.length > column) continue;
      if (indent.length < column) {
        if (direction < 0) parent = { at: other, column: indent.length, key };
        break;
      }
      if (direction > 0 && startsItem(lines[other])) break;
      if (isSameItem) written[key] = value.trim();
      if (startsItem(lines[other])) isSameItem = false;
    }
  }
  return { written, parent };
}

const startsItem = (line) => line.trimStart().startsWith("-");

// Returns a schema together with all that it refers to: its alternatives, and the items of a list.
function variantsOf(part, schema) {
  if (!part) return [];
  const inner = [part.$ref && schema.$defs[part.$ref.split("/").pop()], part.items, ...(part.anyOf ?? [])];
  return [part, ...inner.flatMap((it) => variantsOf(it, schema))];
}
