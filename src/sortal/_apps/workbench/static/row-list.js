// The list in which rows are checked, by the keyboard or the pointer.

import { button, draw, h } from "./dom.js";
import { isTyping, key } from "./keys.js";
import { alert, toast } from "./messages.js";
import { rowActions } from "./row-actions.js";
import { choices, rowElement } from "./row.js";
import { Rows } from "./rows.js";
import { counted, number } from "./words.js";

const AHEAD = 6; // rows that are left below the active one when more are fetched

export function showRows(place, session, search, signal) {
  const rows = new Rows(session, changed, signal);
  const head = h("div.list-head");
  const list = h("ol.rows", { "aria-label": "Rows" });
  const foot = h("div.list-foot");
  const controls = { ...rowActions(session, rows, { targets, answered }), activate, select };
  let active = 0;
  let isTouched = false; // whether the user has begun on the list
  let isProvisional = true; // whether its order is from before the sorting had caught up
  let labelsShown = describeLabels(session);
  let versionShown = null;
  let isFollowing = false;

  function changed({ isNew }) {
    if (signal.aborted || session.question?.id !== rows.question) return;
    const hadFocus = list.contains(document.activeElement);
    if (isNew) {
      active = 0;
      isTouched = false;
      rows.held = null;
    }
    show();
    if (hadFocus && (isNew || !list.contains(document.activeElement))) focus();
  }

  function show() {
    const { selected, problem } = rows;
    const pending = rows.listPending();
    const refused = rows.listRefused();
    draw(head, selected.size ? selectionBar() : summary());
    head.classList.toggle("selecting", selected.size > 0);
    draw(
      list,
      rows.all.map((row, at) =>
        rowElement(rows.show(row, pending), session, controls, {
          at,
          isActive: at === active,
          isSelected: selected.has(row.row),
          isRefused: refused.has(row.row),
          hasChoices: at === active && !selected.size,
        }),
      ),
    );
    const ending =
      rows.total !== null &&
      h("p.hint", rows.all.length ? "That is every row here." : "There are no rows here.");
    draw(
      foot,
      problem && h("p.problem", problem),
      rows.hasMore ? button("", "Show more rows", () => rows.loadMore()) : !problem && ending,
    );
  }

  function summary() {
    if (!rows.all.length) return [];
    const hints = session.question.is_find
      ? [key("Y"), " yes ", key("N"), " no "]
      : [
          key("Enter"),
          " confirm ",
          key("1"),
          "–",
          key("9"),
          " label ",
          key("A"),
          "–",
          key("Z"),
          " find ",
        ];
    return [
      h(
        "span.total",
        rows.isBlind ? "Rows drawn at random" : counted(rows.total, "row"),
        rows.problem && ", when last counted",
      ),
      !rows.isBlind && rows.total > 0 && button(".small.quiet", "Select all", selectAll),
      h("span.hint.apart.key-hints", hints, key("↓"), " next"),
    ];
  }

  const selectionBar = () => [
    h("strong", `${number(rows.selected.size)} selected`),
    button(".small.quiet", "Clear selection", clearSelection),
    choices(session, controls, rows.findShared(targets()), { canConfirm: true, canTakeBack: true }),
  ];

  function clearSelection() {
    rows.selected.clear();
    show();
    focus();
  }

  async function selectAll() {
    isTouched = true;
    focus();
    const total = await rows.selectAll().catch((error) => alert(error.message));
    const { size } = rows.selected;
    if (size && size < total) {
      toast(`Selected the first ${number(size)} of ${number(total)}, which is the most at a time.`);
    }
  }

  function focus() {
    const element = list.children[active];
    element?.focus({ preventScroll: true });
    // A row that is taller than the window is shown from its start.
    element?.scrollIntoView({
      block: element.offsetHeight > 0.7 * innerHeight ? "start" : "nearest",
    });
  }

  function isInView() {
    const { top, bottom } = list.children[active].getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  function moveTo(at) {
    if (at >= rows.all.length - AHEAD && rows.hasMore) {
      const from = active;
      const isPast = at >= rows.all.length;
      rows.loadMore().then(() => isPast && active === from && at < rows.all.length && moveTo(at));
    }
    active = Math.max(0, Math.min(at, rows.all.length - 1));
    isTouched = true;
    // The row that was held may now catch up.
    if (rows.held !== rows.all[active]?.row) versionShown = null;
    rows.held = rows.selected.size ? null : rows.all[active]?.row;
    show();
    focus();
  }

  function targets() {
    return rows.selected.size
      ? [...rows.selected.keys()]
      : rows.all.slice(active, active + 1).map(({ row }) => row);
  }

  function answered({ goOn }) {
    const step = goOn && !rows.selected.size ? 1 : 0;
    if (goOn) rows.selected.clear();
    moveTo(active + step);
  }

  function activate(at) {
    if (at !== active && !String(getSelection())) moveTo(at);
  }

  function select({ row, seen }, isOn = !rows.selected.has(row)) {
    if (rows.isBlind) return;
    if (isOn) rows.selected.set(row, seen);
    else rows.selected.delete(row);
    isTouched = true;
    show();
  }

  function move(step, isSelecting) {
    if (isSelecting) select(rows.all[active], true);
    moveTo(active + step);
    if (isSelecting) select(rows.all[active], true);
  }

  /** What a key does to the active row or the selection, if anything. */
  function findWork(name) {
    const { labels, is_find } = session.question;
    if (name === "Enter") return controls.confirm;
    if (name === " ") return () => select(rows.all[active]);
    if (name === "Delete" || name === "Backspace") return controls.takeBack;
    const keyed = labels.find(
      ({ digit, other }) =>
        digit === name || (is_find && name.toLowerCase() === (other ? "n" : "y")),
    );
    if (keyed) return () => controls.give(keyed.id);
    const isLetter = /^\p{L}$/u.test(name);
    if (isLetter && labels.length && !is_find) return () => controls.find(name);
    return null;
  }

  function onKey(event) {
    const name = event.key;
    if (name === "Escape" && !document.querySelector("dialog[open]")) {
      return isTyping(event) ? focus() : clearSelection();
    }
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || !rows.all[active]) {
      return;
    }
    if (name === " " && event.target.closest("a, button, summary, input")) return;
    if (name === "Enter" && event.target.closest("a, button, summary")) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[name];
    const { labels, is_find } = session.question;
    const isUndo =
      /^u$/i.test(name) && (is_find || !labels.some((label) => /^u/i.test(label.name)));
    const work = isUndo ? () => session.undo() : findWork(name);
    if (!step && !work) return;
    event.preventDefault();
    if (step) {
      move(step, event.shiftKey);
    } else if (!isUndo && !rows.selected.size && !isInView()) {
      focus(); // nothing is answered unseen
    } else if (!event.repeat) {
      work(); // a key that is held down answers one row, and not a hundred
    }
  }

  /** Until the user has begun on the list, it is put in order again as the sorting goes on. */
  async function follow({ question, revision, size }) {
    const labels = describeLabels(session);
    if (labels !== labelsShown) {
      labelsShown = labels;
      isProvisional = true;
      isTouched &&= list.contains(document.activeElement) || rows.selected.size > 0;
      rows.held = null;
      show();
    }
    const version = `${revision} ${question.version} ${question.is_settled}`;
    if (isFollowing || (version === versionShown && !rows.problem)) return;
    isFollowing = true;
    versionShown = version;
    const hasFirstLabels =
      rows.all.every((row) => row.decided_by === "waiting") && question.waiting < size;
    const isOrderStale =
      isProvisional && !isTouched && !rows.isBlind && (question.is_settled || hasFirstLabels);
    if (isOrderStale || !rows.all.length) await find();
    else if (rows.order === "likeliest" && isTouched && !rows.selected.size) {
      await rows.reorder(() => active + 2);
    } else await rows.refresh();
    isFollowing = false;
  }

  function find(wanted) {
    isProvisional = !session.question.is_settled;
    return rows.find(wanted);
  }

  /** What was undone is brought into view, and shown as the server now has it. */
  function showUndone({ row, question }) {
    const at = rows.all.findIndex((each) => each.row === row && question === rows.question);
    if (at >= 0) moveTo(at);
    rows.held = null;
  }

  session.on("state", follow, signal);
  session.on("undone", showUndone, signal);
  addEventListener("keydown", onKey, { signal });
  place.append(head, list, foot);
  const opener = document.activeElement;
  find(search).then(() => {
    if (document.activeElement === opener && !opener.matches("textarea")) {
      list.children[0]?.focus({ preventScroll: true });
    }
  });
  return { find, focus };
}

/** When this changes, the rows are in the wrong order. */
function describeLabels({
  state,
  question: { labels, multi_label, sentiment, multilingual, teacher },
}) {
  return JSON.stringify([
    labels.map(({ count, ...label }) => label),
    multi_label,
    sentiment,
    multilingual,
    teacher.answers,
    state.size,
  ]);
}
