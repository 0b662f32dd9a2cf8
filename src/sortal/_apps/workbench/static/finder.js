// Finding a label by typing. Nothing is chosen until Enter or a click.

import { openDialog } from "./dialog.js";
import { draw, h, own } from "./dom.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Those whose name is what was typed come first, then those that begin with it. */
function matching(labels, typed) {
  const wanted = plain(typed).trim();
  function rank({ name }) {
    if (plain(name) === wanted) return 0;
    return plain(name).startsWith(wanted) ? 1 : 2;
  }
  return labels
    .filter(({ name, group }) =>
      wanted.split(/\s+/).every((word) => plain(`${group}/${name}`).includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b));
}

export function findLabel(labels, typed, given, give) {
  const list = h("ul.found", { role: "listbox", id: "found", "aria-label": "Labels", tabindex: 0 });
  const none = h("p.hint", { role: "status" });
  const input = h("input", {
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    "aria-label": "Part of the label’s name",
    "aria-controls": "found",
    "aria-expanded": true,
  });
  let found;
  let active = 0;

  function choose(label) {
    if (!label) return;
    dialog.close();
    give(label.id);
  }

  function show() {
    found = matching(labels, input.value);
    active = Math.max(0, Math.min(active, found.length - 1));
    draw(
      list,
      found.map((label, at) =>
        h(
          "li",
          {
            role: "option",
            id: `found-${at}`,
            "aria-selected": at === active,
            onclick: () => choose(label),
          },
          own(label.key),
          given.includes(label.id) && h("span.hint", "given"),
          label.digit && h("kbd.apart", label.digit),
        ),
      ),
    );
    draw(none, !found.length && "No label has that in its name.");
    list.hidden = !found.length;
    input.setAttribute("aria-activedescendant", found.length ? `found-${active}` : "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  input.oninput = () => {
    active = 0;
    show();
  };
  input.onkeydown = list.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && (event.key !== "Enter" || event.isComposing)) return;
    event.preventDefault();
    event.stopPropagation(); // or the list of rows would take this Enter too
    if (!step) return choose(found[active]);
    active += step;
    show();
  };
  const dialog = openDialog({ title: "Find a label", body: [input, list, none] });
  input.value = typed;
  show();
}
