// Making and updating elements. A string always becomes text, and never markup.

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit", "onkeydown"];

/** h("a.button.quiet", {href: "#/"}, "Home"). Children that are null or false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (attributes?.constructor !== Object) {
    // there are none, and this is the first child
    children.unshift(attributes);
    attributes = {};
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "class") classes.push(value);
    else if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  if (classes.some(Boolean)) element.className = classes.filter(Boolean).join(" ");
  element.append(...nodes(children));
  return element;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false)
    .map((child) => (child instanceof Node ? child : new Text(child)));
}

/** Give `parent` these children, keeping the elements that it can, and so the focus and any click. */
export function draw(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map((node) => node.dataset?.key));
  for (const old of [...parent.children]) {
    if (old.dataset.key && !keys.has(old.dataset.key)) old.remove();
  }
  wanted.forEach((node, at) => {
    const old = parent.childNodes[at];
    if (old?.nodeName === node.nodeName && old.dataset?.key === node.dataset?.key) {
      update(old, node);
    } else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, node) {
  if (old === node) return;
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = node[name];
  const { checked, value } = node;
  draw(old, ...node.childNodes);
  if (old.type === "checkbox") old.checked = checked;
  if (old.nodeName === "SELECT" && old.value !== value) old.value = value;
}

export const button = (classes, words, onclick, attributes = {}) =>
  h(`button${classes}`, { type: "button", onclick, ...attributes }, words);

/** A user's own words, which may run right to left. */
export const own = (words) => h("bdi", words);

export const field = (words, control, hint) =>
  h("label.field", h("span.name", words), control, hint && h("span.hint", hint));

export const tick = (attributes, words, hint) =>
  h(
    "label.tick",
    h("input", { type: "checkbox", ...attributes }),
    h("span", words, hint && h("span.hint", hint)),
  );

/** `options` are pairs of a value and its words. */
export const select = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, words]) =>
      h("option", { value, selected: String(value) === String(chosen ?? "") }, words),
    ),
  );

export const bar = (value, max, classes = "") =>
  h(`progress${classes}`, { value, max: max || 1, "aria-hidden": true });

/** A table that scrolls sideways where it must, by the keyboard too. */
export const scrolling = (name, table) =>
  h("div.scroll", { tabindex: 0, role: "group", "aria-label": name }, table);

export function chooseFile(take) {
  const input = h("input", {
    type: "file",
    onchange: () => input.files[0] && take(input.files[0]),
  });
  input.click();
}
