// The Review step: finding rows, above the list in which they are checked.

import { suggestLabels } from "./codebook.js";
import { button, draw, h, own, select } from "./dom.js";
import { isTyping } from "./keys.js";
import { showRows } from "./row-list.js";

const ORDERS = [
  ["useful", "Worth checking first"],
  ["least sure", "Least sure first"],
  ["file", "In file order"],
];
const CONFIDENCES = [
  ["", "Any confidence"],
  ["0,0.5", "Under 50% sure"],
  ["0,0.7", "Under 70% sure"],
  ["0,0.9", "Under 90% sure"],
  ["0.9,2", "At least 90% sure"],
];
const DECIDERS = [
  ["", "Decided by anyone"],
  ["unchecked", "Not checked yet"],
  ["person", "Checked by a person"],
  ["model", "By the model"],
  ["teacher", "By a second opinion"],
  ["match", "By an exact match"],
  ["merge", "Moved by a merge"],
];
const NO_FILTER = { words: "", label: "", confidence: "", decided_by: "", file: "" };
const TYPING_PAUSE = 250; // milliseconds

// The tab remembers each question's search, so that a reload keeps it.
const placeOf = (session) => `sortal.search.${session.project}.${session.question.id}`;
const recall = (session) => JSON.parse(sessionStorage.getItem(placeOf(session)));

function usualOrder(session) {
  if (session.question.is_find) return "likeliest";
  return sessionStorage.getItem(`sortal.order.${session.project}`) ?? "useful";
}

/** For a first look, at which the rows most worth checking would be the few wrong ones. */
export const preferFileOrder = (project) =>
  sessionStorage.setItem(`sortal.order.${project}`, "file");

/** Review will show these rows, whether or not it is open now. */
export function filterRows(session, filter) {
  sessionStorage.setItem(
    placeOf(session),
    JSON.stringify({ order: usualOrder(session), ...NO_FILTER, ...filter }),
  );
  session.emit("filter");
}

export function showReview(place, session, signal) {
  const chosen = { order: usualOrder(session), ...NO_FILTER, ...recall(session) };
  const words = h("input", {
    type: "search",
    value: chosen.words,
    dir: "auto",
    placeholder: "Search the texts",
    "aria-label": "Search the texts",
  });
  const choices = h("div.choices-of-filter");
  const guide = h("div");
  const rows = h("div");
  let timer;

  const search = () => ({
    order: chosen.order,
    words: chosen.words,
    label: Number(chosen.label) || chosen.label || null,
    confidence: chosen.confidence ? chosen.confidence.split(",").map(Number) : null,
    decided_by: chosen.decided_by || null,
    file: chosen.file === "" ? null : Number(chosen.file),
  });

  function change(values) {
    clearTimeout(timer);
    Object.assign(chosen, { words: words.value }, values);
    if (chosen.order === "settle" && !Number(chosen.label)) chosen.order = usualOrder(session);
    words.value = chosen.words;
    sessionStorage.setItem(placeOf(session), JSON.stringify(chosen));
    show();
    return list.find(search());
  }

  function show() {
    const { labels, multi_label, is_find } = session.question;
    const { files } = session.state;
    if (Number(chosen.label) && !session.label(Number(chosen.label))) return change({ label: "" });
    if (chosen.file !== "" && !files.some(({ id }) => id === Number(chosen.file))) {
      return change({ file: "" });
    }
    const choice = (name, title, options) =>
      select(
        {
          "aria-label": title,
          "data-key": name,
          onchange: ({ target }) => change({ [name]: target.value }),
        },
        options,
        chosen[name],
      );
    const orders = [
      is_find && ["likeliest", "Likeliest first"],
      Number(chosen.label) && ["settle", "To settle this label"],
      ...ORDERS,
    ];
    draw(
      choices,
      choice("order", "Order", orders.filter(Boolean)),
      choice("label", "Label", [
        ["", "Any label"],
        ["none", multi_label ? "No tags" : "No label"],
        ...labels.map(({ id, key }) => [id, key]),
      ]),
      choice("confidence", "Confidence", CONFIDENCES),
      choice("decided_by", "Who decided", DECIDERS),
      files.length > 1 &&
        choice("file", "File", [
          ["", "Every file"],
          ...files.map(({ id, file_name }) => [id, file_name]),
        ]),
      Object.keys(NO_FILTER).some((name) => chosen[name] !== "") &&
        button(".small.quiet", "Clear", () => change(NO_FILTER)),
    );
    draw(guide, guidance(session, chosen));
  }

  words.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => change({}), TYPING_PAUSE);
  };
  // Browsers differ in whether Esc empties the box, and in whether they then say so.
  words.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    if (words.value || chosen.words) change({ words: "" }).then(list.focus);
  };
  function onsubmit(event) {
    event.preventDefault();
    change({}).then(list.focus);
  }
  place.append(guide, h("form.filters", { role: "search", onsubmit }, words, choices), rows);
  const list = showRows(rows, session, search(), signal);
  session.on("state", show, signal);
  session.on("filter", () => change(recall(session)).then(list.focus), signal);
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "/" || isTyping(event)) return;
      event.preventDefault();
      words.focus();
    },
    { signal },
  );
  signal.addEventListener("abort", () => clearTimeout(timer));
  show();
}

function guidance(session, { order, label }) {
  const { labels, multi_label, is_complete } = session.question;
  if (!is_complete) {
    return h(
      "div.note.guide",
      h("h2", labels.length ? "Add another label" : "Start with your labels"),
      h(
        "p",
        `Have Sortal read the texts and suggest them. Or type ${multi_label ? "one" : "two"} or more of your own, such as “billing, delivery, other”.`,
      ),
      button(".primary", "Suggest labels from these texts", () => suggestLabels(session)),
    );
  }
  return (
    order === "settle" &&
    h(
      "p.note",
      "To settle “",
      own(session.label(Number(label)).key),
      "”, these rows take turns: one that has it, and one that nearly does. Check about 20.",
    )
  );
}
