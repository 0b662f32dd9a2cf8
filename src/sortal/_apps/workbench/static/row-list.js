// The list in which rows are checked, by the keyboard or the pointer.

import { button, draw, h } from "./dom.js";
import { findLabel } from "./finder.js";
import { isTyping, key } from "./keys.js";
import { alert, toast } from "./messages.js";
import { choices, rowElement } from "./row.js";
import { Rows } from "./rows.js";
import { counted, number } from "./words.js";

const AHEAD = 6; // rows that are left below the active one when more are fetched

export function showRows(place, session, search, signal) {
  const rows = new Rows(session, changed, signal), selected = new Map();
  const [head, list, foot] = [h("div.list-head"), h("ol.rows", { "aria-label": "Rows" }), h("div.list-foot")];
  let active = 0, isTouched = false, isProvisional = !session.question.is_settled;
  let labelsShown = describeLabels(session.question), versionShown = null, isHolding = true;

  function changed({ isNew }) {
    if (signal.aborted) return;
    const hadFocus = list.contains(document.activeElement);
    if (isNew) [active, isTouched] = [0, false];
    show();
    if (hadFocus && (isNew || !list.contains(document.activeElement))) focus();
  }

  function show() {
    const unsaved = rows.unsaved();
    draw(head, selected.size ? selectionBar() : summary());
    head.classList.toggle("selecting", selected.size > 0);
    draw(list, rows.all.map((row, at) => rowElement(row, session, controls, {
      labels: rows.labelsOf(row, unsaved), isUnsaved: unsaved.has(row.row), isActive: at === active,
      isSelected: selected.has(row.row), hasChoices: at === active && !selected.size, at,
    })));
    draw(foot, rows.problem && h("p.problem", rows.problem),
      rows.hasMore || rows.problem ? button("", "Show more rows", () => rows.more())
        : rows.total !== null && h("p.hint", rows.all.length ? "That is every row here." : "There are no rows here."));
  }

  const summary = () => rows.total > 0 && [
    h("span.total", rows.isBlind ? "Rows drawn at random" : counted(rows.total, "row")),
    !rows.isBlind && button(".small.quiet", "Select all", selectAll),
    h("span.hint.apart.key-hints", key("Enter"), " confirm ", key("1"), "–", key("9"), " label ", key("A"), "–", key("Z"), " find ", key("↓"), " next"),
  ];

  const selectionBar = () => [
    h("strong", `${number(selected.size)} selected`),
    button(".small.quiet", "Clear selection", () => (selected.clear(), show(), focus())),
    choices(session, controls, sharedLabels(), { canConfirm: true, canTakeBack: true }),
  ];

  async function selectAll() {
    const found = await rows.everything().catch((error) => alert(error.message));
    const loaded = new Map(rows.all.map((row) => [row.row, row]));
    for (const row of found ?? []) selected.set(row.row, loaded.get(row.row) ?? row);
    if (found?.length < rows.total) toast(`Selected the first ${number(found.length)}, which is the most at a time.`);
    show();
    focus();
  }

  function focus() {
    const element = list.children[active];
    element?.focus({ preventScroll: true });
    // A row that is taller than the window is shown from its start.
    element?.scrollIntoView({ block: element.offsetHeight > 0.7 * innerHeight ? "start" : "nearest" });
  }

  function isInView() {
    const { top, bottom } = list.children[active].getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  function moveTo(at) {
    if (at >= rows.all.length - AHEAD && rows.hasMore) {
      const [from, isPast] = [active, at >= rows.all.length];
      rows.more().then(() => isPast && active === from && at < rows.all.length && moveTo(at));
    }
    [active, isTouched] = [Math.max(0, Math.min(at, rows.all.length - 1)), true];
    versionShown = null; // the row that was held may now catch up
    show();
    focus();
  }

  const targets = () => (selected.size ? [...selected.values()] : rows.all.slice(active, active + 1));

  function sharedLabels() {
    const unsaved = rows.unsaved(), each = targets().map((row) => rows.labelsOf(row, unsaved).map(({ label }) => label));
    return (each[0] ?? []).filter((label) => each.every((labels) => labels.includes(label)));
  }

  function answer(these, change, { goOn }) {
    const wasSelection = selected.size > 0;
    rows.answer(these, change);
    if (goOn) selected.clear();
    moveTo(goOn && !wasSelection ? active + 1 : active);
  }

  const controls = {
    activate: (at) => at !== active && !String(getSelection()) && moveTo(at),
    select(row, isOn = !selected.has(row.row)) {
      if (rows.isBlind) return;
      isOn ? selected.set(row.row, row) : selected.delete(row.row);
      isTouched = true;
      show();
    },
    give(label) {
      if (!session.question.multi_label) return answer(targets(), () => [{ label }], { goOn: true });
      const isOn = !sharedLabels().includes(label);
      const has = (labels) => labels.some((each) => each.label === label);
      const toggled = (labels) => (!isOn ? labels.filter((each) => each.label !== label) : has(labels) ? labels : [...labels, { label }]);
      answer(targets(), toggled, { goOn: false });
    },
    confirm() {
      const unsaved = rows.unsaved(), { multi_label, is_complete } = session.question;
      const isSorted = (row) => row.decided_by !== "waiting" || unsaved.has(row.row);
      const ready = targets().filter((row) => is_complete && isSorted(row) && (multi_label || rows.labelsOf(row, unsaved).length));
      if (ready.length) answer(ready, (labels) => labels, { goOn: true });
      else if (targets().length) toast("There is no label to confirm. Choose one, or go on with ↓.");
    },
    takeBack: () => answer(targets(), () => null, { goOn: selected.size > 0 }),
    feel: (row, label, sentiment) =>
      rows.answer([row], (labels) => labels.map((each) => (each.label === label ? { label, sentiment } : each))),
    find: (typed = "") => findLabel(session.question.labels, typed, sharedLabels(), controls.give),
  };

  function onKey(event) {
    const { labels } = session.question, row = rows.all[active], name = event.key;
    if (name === "Escape" && !document.querySelector("dialog[open]")) {
      if (!isTyping(event)) selected.clear();
      show();
      return focus();
    }
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || !row) return;
    if ((name === "Enter" || name === " ") && event.target.closest("a, button, summary, input")) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[name], keyed = labels.find(({ digit }) => digit === name);
    const isUndo = /^u$/i.test(name) && !labels.some((label) => /^u/i.test(label.name));
    const work =
      step ? () => move(step, event.shiftKey)
      : name === "Enter" ? controls.confirm
      : name === " " ? () => controls.select(row)
      : name === "Delete" ? controls.takeBack
      : keyed ? () => controls.give(keyed.id)
      : isUndo ? () => session.undo()
      : /^\p{L}$/u.test(name) && labels.length ? () => controls.find(name)
      : null;
    if (!work) return;
    event.preventDefault();
    if (!step && !isUndo && !selected.size && !isInView()) return focus(); // nothing is answered unseen
    if (step || !event.repeat) work(); // a key that is held down answers one row, and not a hundred
  }

  function move(step, isSelecting) {
    if (isSelecting) controls.select(rows.all[active], true);
    moveTo(active + step);
    if (isSelecting) controls.select(rows.all[active], true);
  }

  /** Until the user has begun on the list, it is put in order again as the sorting goes on. */
  async function follow({ question, revision }) {
    if (signal.aborted) return;
    const labels = describeLabels(question), version = `${revision} ${question.version}`;
    if (labels !== labelsShown) {
      [labelsShown, isProvisional, isHolding] = [labels, true, false];
      isTouched &&= list.contains(document.activeElement) || selected.size > 0;
      show();
    }
    const isUnsorted = rows.all.every((row) => row.decided_by === "waiting") && question.waiting < session.state.size;
    if (rows.total === null && rows.problem) return rows.find();
    if (isProvisional && !isTouched && !rows.isBlind && (question.is_settled || (isUnsorted && version !== versionShown))) {
      [isProvisional, versionShown, isHolding] = [!question.is_settled, version, question.is_settled];
      return rows.find();
    }
    if (version !== versionShown && (await rows.refresh((row) => isHolding && isTouched && row === rows.all[active]))) {
      [versionShown, isHolding] = [version, isHolding || question.is_settled];
    }
  }

  function find(wanted) {
    selected.clear();
    isProvisional = !session.question.is_settled;
    return rows.find(wanted);
  }

  session.on("state", follow, signal);
  session.on("undone", ({ row, question }) => {
    const at = rows.all.findIndex((each) => each.row === row && question === rows.question);
    if (at >= 0) moveTo(at);
  }, signal);
  addEventListener("keydown", onKey, { signal });
  place.append(head, list, foot);
  const opener = document.activeElement;
  find(search).then(() => {
    if (document.activeElement === opener && !opener.matches("textarea")) list.children[0]?.focus({ preventScroll: true });
  });
  return { find, focus };
}

const describeLabels = ({ labels, multi_label, sentiment, multilingual, teacher }) =>
  JSON.stringify([labels.map(({ count, ...label }) => label), multi_label, sentiment, multilingual, teacher.answers]);
