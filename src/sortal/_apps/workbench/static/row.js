// How one row looks, and the buttons that answer it.

import { button, h, own, select } from "./dom.js";
import { colour } from "./labels.js";
import { marked } from "./marks.js";
import { outbox } from "./outbox.js";
import { direction, percent } from "./words.js";

const SENTIMENTS = ["positive", "negative", "neutral", "mixed"].map((name) => [name, name]);
const DECIDERS = {
  person: "✓ Checked",
  partly: "Partly checked",
  teacher: "Second opinion",
  match: "Exact match",
  merge: "Moved by a merge",
  waiting: "Not sorted yet",
  nobody: "Nothing to sort",
  absent: "Its file was removed",
};
const DOUBTFUL = 0.7; // a confidence under this is marked

function describeStanding(row, session, isRefused) {
  if (row.isUnsaved) {
    return outbox.failures.has(session.project) ? ["bad", "Not saved yet"] : ["", "Saving…"];
  }
  if (isRefused) return ["bad", "Your change was not saved"];
  return [
    row.decided_by === "person" && "good",
    session.question.is_complete && DECIDERS[row.decided_by],
  ];
}

export function rowElement(
  row,
  session,
  controls,
  { at, isActive, isSelected, isRefused, hasChoices },
) {
  const { multi_label, is_complete, is_find, sentiment } = session.question;
  const { labels, decided_by } = row;
  const isChecked = decided_by === "person";
  const isAnswered = isChecked || decided_by === "partly";
  const [mood, standing] = describeStanding(row, session, isRefused);

  function sentimentElement(given, label) {
    if (!hasChoices) {
      return given.sentiment && h("span.felt", { class: given.sentiment }, given.sentiment);
    }
    const onchange = ({ target }) => controls.giveSentiment(row, label.id, target.value);
    const options = given.sentiment ? SENTIMENTS : [["", "…"], ...SENTIMENTS];
    return select(
      { "aria-label": `Sentiment about ${label.key}`, onchange },
      options,
      given.sentiment,
    );
  }

  function chip(given) {
    const label = session.label(given.label);
    const isGuess = !isAnswered || given.confidence < 1;
    const yesOrNo = label.other ? "No" : "Yes";
    return h(
      "span.chip",
      { class: is_find && label.other ? "none" : colour(label), "data-key": label.id },
      is_find ? yesOrNo : own(label.key),
      isGuess &&
        h("span.sure", { class: given.confidence < DOUBTFUL && "low" }, percent(given.confidence)),
      sentiment && multi_label && sentimentElement(given, label),
    );
  }

  const attributes = {
    class: [isActive && "active", isSelected && "selected", isChecked && "checked"]
      .filter(Boolean)
      .join(" "),
    tabindex: isActive ? 0 : -1,
    "data-key": row.row,
    "aria-current": isActive || null,
    onclick: (event) => event.target.closest("button, select, input") || controls.activate(at),
  };
  const isUntagged =
    multi_label && !labels.length && (isAnswered || ["model", "teacher"].includes(decided_by));
  const reasons = (row.reasons ?? []).filter((reason) =>
    labels.some(({ label }) => label === reason.label),
  );
  const name = session.nameRow(row.row);
  return h(
    "li.row",
    attributes,
    h("input", {
      type: "checkbox",
      checked: isSelected,
      tabindex: -1,
      hidden: decided_by === "hidden",
      "aria-label": `Select: ${name}`,
      onchange: ({ target }) => controls.select(row, target.checked),
    }),
    row.text.trim()
      ? h("p.text", { dir: direction(row.text) }, marked(row.text, reasons))
      : h("p.text.empty", "(empty)"),
    h("div.result", labels.map(chip), isUntagged && h("span.chip.none", "No tags")),
    h("p.standing", h("span", name), standing && h("span", { class: mood }, standing)),
    hasChoices &&
      is_complete &&
      choices(
        session,
        controls,
        labels.map(({ label }) => label),
        {
          canConfirm: multi_label ? decided_by !== "waiting" : labels.length > 0,
          canTakeBack: isAnswered,
        },
      ),
  );
}

/** The labels that have a key are always in the same places. The rest are found by typing. */
export function choices(session, controls, given, { canConfirm, canTakeBack }) {
  const { labels, multi_label, is_find } = session.question;
  const offered = [
    ...labels.filter(({ digit }) => digit),
    ...labels.filter(({ id, digit }) => !digit && given.includes(id)),
  ];
  function wordsFor({ digit, key, other }) {
    if (is_find) return other ? [h("kbd", "N"), "No"] : [h("kbd", "Y"), "Yes"];
    return [digit && h("kbd", digit), own(key)];
  }
  const choice = (label) =>
    button(".small.choice", wordsFor(label), () => controls.give(label.id), {
      class: colour(label),
      "aria-pressed": given.includes(label.id),
      "data-key": label.id,
    });
  return h(
    "div.choices",
    { "data-key": "choices" },
    canConfirm &&
      !is_find &&
      button(".primary.small", ["Confirm", h("kbd", "Enter")], controls.confirm, {
        "data-key": "confirm",
      }),
    offered.map(choice),
    labels.length > offered.length &&
      button(".small", "Another label…", () => controls.find(), { "data-key": "find" }),
    multi_label && button(".small", "No tags", controls.clearTags, { "data-key": "none" }),
    canTakeBack && button(".small.quiet", "Take back", controls.takeBack, { "data-key": "back" }),
  );
}
