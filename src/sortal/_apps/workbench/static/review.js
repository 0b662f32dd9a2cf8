// The Review step: finding rows, above the list in which they are checked.

import { button, draw, h, select } from "./dom.js";
import { isTyping } from "./keys.js";
import { showRows } from "./row-list.js";

const ORDERS = [["useful", "Worth checking first"], ["least sure", "Least sure first"], ["file", "In file order"]];
const CONFIDENCES = [
  ["", "Any confidence"], ["0,0.5", "Under 50% sure"], ["0,0.7", "Under 70% sure"], ["0,0.9", "Under 90% sure"],
  ["0.9,2", "At least 90% sure"],
];
const DECIDERS = [
  ["", "Decided by anyone"], ["unchecked", "Not checked yet"], ["person", "Checked by a person"], ["model", "By the model"],
  ["teacher", "By a second opinion"], ["match", "By an exact match"],
];
const NO_FILTER = { words: "", label: "", confidence: "", decided_by: "" };
const TYPING_PAUSE = 250; // milliseconds

export function showReview(place, session, signal) {
  const chosen = { order: "useful", ...NO_FILTER, ...session.filter };
  const words = h("input", { type: "search", dir: "auto", placeholder: "Search the texts", "aria-label": "Search the texts" });
  const [choices, guide, rows] = [h("div.choices-of-filter"), h("div"), h("div")];
  let timer;
  session.filter = null;

  const search = () => ({
    order: chosen.order,
    words: chosen.words,
    label: Number(chosen.label) || chosen.label || null,
    confidence: chosen.confidence ? chosen.confidence.split(",").map(Number) : null,
    decided_by: chosen.decided_by || null,
  });

  function change(values) {
    clearTimeout(timer);
    words.value = Object.assign(chosen, { words: words.value }, values).words;
    show();
    return list.find(search());
  }

  function show() {
    if (signal.aborted) return;
    const { labels, multi_label, is_complete } = session.question;
    if (Number(chosen.label) && !session.label(Number(chosen.label))) return change({ label: "" });
    const choice = (name, title, options) =>
      select({ "aria-label": title, onchange: ({ target }) => change({ [name]: target.value }) }, options, chosen[name]);
    draw(choices,
      choice("order", "Order", ORDERS),
      choice("label", "Label", [["", "Any label"], ["none", multi_label ? "No tags" : "No label"], ...labels.map(({ id, key }) => [id, key])]),
      choice("confidence", "Confidence", CONFIDENCES),
      choice("decided_by", "Who decided", DECIDERS),
      Object.keys(NO_FILTER).some((name) => chosen[name]) && button(".small.quiet", "Clear", () => change(NO_FILTER)));
    draw(guide, !is_complete && h("div.note.guide",
      h("h2", labels.length ? "Add another label" : "Start by naming your labels"),
      h("p", `Type ${multi_label ? "the things to look for" : "two or more categories"}, such as “billing, delivery, other”, or press Suggest labels. Sorting starts at once.`)));
  }

  words.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => change({}), TYPING_PAUSE);
  };
  const onsubmit = (event) => (event.preventDefault(), change({}).then(list.focus));
  place.append(guide, h("form.filters", { role: "search", onsubmit }, words, choices), rows);
  const list = showRows(rows, session, search(), signal);
  session.on("state", show, signal);
  session.on("filter", (filter) => change({ ...NO_FILTER, ...filter }).then(list.focus), signal);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event)) return;
    event.preventDefault();
    words.focus();
  }, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  show();
}
