// What the keys do, for the reader.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

const KEYS = [
  [["Enter"], "Confirm the row as it is, and go on"],
  [["1", "…", "9", "0"], "Give the label with that key, or add or remove that tag"],
  [["A", "…", "Z"], "Find any label by typing its name"],
  [["↑", "↓"], "Move between rows"],
  [["Space"], "Select the row, to correct many at once. Shift with ↑ or ↓ selects a run"],
  [["Esc"], "Clear the selection, or the search"],
  [["Y", "N"], "In a question that finds rows: yes and no"],
  [["Delete"], "Take back your answer. So does Backspace"],
  [["Ctrl", "Z"], "Undo this window’s last action. So does U, unless a label begins with U"],
  [["Ctrl", "Y"], "Redo"],
  [["/"], "Search"],
];

export const key = (name) => (name === "…" ? " … " : h("kbd", name));

/** Whether a key belongs to a field or a dialog. */
export const isTyping = ({ target }) =>
  Boolean(
    document.querySelector("dialog[open]") ||
    target.closest("input:not([type=checkbox]), textarea, select"),
  );

export const showKeys = () =>
  openDialog({
    title: "Keys",
    body: h(
      "dl.keys",
      KEYS.map(([names, words]) => [h("dt", names.map(key)), h("dd", words)]),
    ),
  });
