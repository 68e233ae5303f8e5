// Makes a node like its fresh copy while touching as little as possible, so that focus, selection,
// open <details> and half-filled forms (data-keep) outlive a live update.

export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.hasAttribute("data-keep")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || node.getAttribute(name) === value) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  morphChildren(node, [...fresh.childNodes]);
}

function morphChildren(node, wanted) {
  const ids = new Set(wanted.map((child) => child.id));
  for (const child of [...node.children]) if (child.id && !ids.has(child.id)) child.remove();
  const byId = new Map([...node.children].map((child) => [child.id, child]));
  let next = node.firstChild;
  for (const fresh of wanted) {
    const kept = fresh.id && byId.get(fresh.id);
    // Moving a kept node would take its focus, so what stands before it goes instead.
    while (kept && next && next !== kept) next = removeAndGoOn(next);
    if (next && next.nodeName === fresh.nodeName && next.id === fresh.id) {
      morph(next, fresh);
      next = next.nextSibling;
    } else {
      node.insertBefore(fresh, next);
    }
  }
  while (next) next = removeAndGoOn(next);
}

function removeAndGoOn(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}
