// How one row looks, and the buttons that answer it.

import { button, h, own, select } from "./dom.js";
import { colour } from "./labels.js";
import { marked } from "./marks.js";
import { outbox } from "./outbox.js";
import { number, percent } from "./words.js";

const SENTIMENTS = ["positive", "negative", "neutral", "mixed"].map((name) => [name, name]);
const DECIDERS = { person: "✓ Checked", teacher: "Second opinion", match: "Exact match", waiting: "Not sorted yet", nobody: "Nothing to sort" };
const DOUBTFUL = 0.7;

export function rowElement(row, session, controls, { labels, isUnsaved, isActive, isSelected, hasChoices, at }) {
  const { multi_label, is_complete, sentiment } = session.question;
  const isChecked = row.decided_by === "person" || isUnsaved, isHidden = row.decided_by === "hidden";
  const [mood, standing] = isUnsaved ? (outbox.failure ? ["bad", "Not saved yet"] : ["", "Saving…"])
    : row.isRefused ? ["bad", "Your change was not saved"]
    : [isChecked && "good", is_complete && DECIDERS[row.decided_by]];

  function chip(given) {
    const label = session.label(given.label), onchange = ({ target }) => controls.feel(row, label.id, target.value);
    const felt = sentiment && multi_label && (hasChoices
      ? select({ "aria-label": `Sentiment about ${label.key}`, onchange }, given.sentiment ? SENTIMENTS : [["", "…"], ...SENTIMENTS], given.sentiment)
      : given.sentiment && h("span.felt", { class: given.sentiment }, given.sentiment));
    return h("span.chip", { class: colour(label), "data-key": label.id }, own(label.key),
      !isChecked && h("span.sure", { class: given.confidence < DOUBTFUL && "low" }, percent(given.confidence)), felt);
  }

  const attributes = {
    class: [isActive && "active", isSelected && "selected", isChecked && "checked"].filter(Boolean).join(" "),
    tabindex: isActive ? 0 : -1, "data-key": row.row, "aria-current": isActive || null,
    onclick: (event) => event.target.closest("button, select, input") || controls.activate(at),
  };
  const isUntagged = multi_label && !labels.length && (isChecked || ["model", "teacher"].includes(row.decided_by));
  const reasons = (row.reasons ?? []).filter((reason) => labels.some(({ label }) => label === reason.label));
  return h("li.row", attributes,
    h("input", {
      type: "checkbox", checked: isSelected, tabindex: -1, hidden: isHidden, "aria-label": `Select row ${row.row}`,
      onchange: ({ target }) => controls.select(row, target.checked),
    }),
    row.text.trim() ? h("p.text", { dir: "auto" }, marked(row.text, reasons)) : h("p.text.empty", "(empty)"),
    h("div.result", labels.map(chip), isUntagged && h("span.chip.none", "No tags")),
    h("p.standing", h("span", `Row ${number(row.row)}`), standing && h("span", { class: mood }, standing)),
    hasChoices && is_complete && choices(session, controls, labels.map(({ label }) => label), {
      canConfirm: multi_label ? row.decided_by !== "waiting" || isChecked : labels.length > 0, canTakeBack: isChecked,
    }));
}

/** The labels that have a key are always in the same places. The rest are found by typing. */
export function choices(session, controls, given, { canConfirm, canTakeBack }) {
  const { labels, multi_label } = session.question;
  const offered = [...labels.filter(({ digit }) => digit), ...labels.filter(({ id, digit }) => !digit && given.includes(id))];
  return h("div.choices", { "data-key": "choices" },
    canConfirm && button(".primary.small", [multi_label && !given.length ? "No tags" : "Confirm", h("kbd", "Enter")], controls.confirm, { "data-key": "confirm" }),
    offered.map((label) => button(".small.choice", [label.digit && h("kbd", label.digit), own(label.key)], () => controls.give(label.id),
      { class: colour(label), "aria-pressed": given.includes(label.id), "data-key": label.id })),
    labels.length > offered.length && button(".small", "Another label…", () => controls.find(), { "data-key": "find" }),
    canTakeBack && button(".small.quiet", "Take back", controls.takeBack, { "data-key": "back" }));
}
