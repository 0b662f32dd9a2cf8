// What the keys and buttons of a list ask the server to do, to the selected rows or else the active one.

import { findLabel } from "./finder.js";
import { toast } from "./messages.js";

/** `list` gives the ids of the rows that are meant, and is told when they have been answered. */
export function rowActions(session, rows, list) {
  const nameOf = (label) => `“${session.label(label).key}”`;

  function answer(labels, what, goOn) {
    const ids = list.targets();
    if (ids.length) {
      rows.act(ids, { do: "answer", answers: ids.map((row) => ({ row, labels })) }, what);
    }
    list.answered({ goOn });
  }

  function give(label) {
    if (!session.question.multi_label) return answer([label], nameOf(label), true);
    const ids = list.targets();
    const verb = rows.findShared(ids).includes(label) ? "remove" : "add";
    if (ids.length) {
      rows.act(ids, { do: `${verb} tag`, rows: ids, label }, `${verb} ${nameOf(label)}`);
    }
    list.answered({ goOn: false });
  }

  function confirm() {
    const { multi_label, is_complete } = session.question;
    const wanted = new Set(list.targets());
    const on_screen = {};
    const pending = rows.listPending();
    for (const row of rows.all.filter((each) => wanted.has(each.row))) {
      const { labels, decided_by } = rows.show(row, pending);
      if (multi_label ? decided_by !== "waiting" : labels.length) {
        on_screen[row.row] = labels.map(({ label }) => label);
      } else wanted.delete(row.row);
    }
    if (!is_complete || !wanted.size) {
      return toast("There is no label to confirm. Choose one, or go on with ↓.");
    }
    rows.act([...wanted], { do: "confirm", rows: [...wanted], on_screen }, "confirm");
    list.answered({ goOn: true });
  }

  return {
    give,
    confirm,
    clearTags: () => answer([], "no tags", true),
    takeBack: () => answer(null, "take back", rows.selected.size > 0),
    giveSentiment: ({ row }, label, sentiment) =>
      rows.act(
        [row],
        { do: "add tag", rows: [row], label, sentiment },
        `${nameOf(label)} is ${sentiment}`,
      ),
    find: (typed = "") =>
      findLabel(session.question.labels, typed, rows.findShared(list.targets()), give),
  };
}
