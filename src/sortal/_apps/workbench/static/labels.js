// The side panel: the question's labels with their counts, and the ways to add more.

import { loadLabels, openLabel, suggestLabels } from "./codebook.js";
import { bar, button, chooseFile, draw, h, own } from "./dom.js";
import { editLabel } from "./label-dialogs.js";
import { filterRows } from "./review.js";
import { counted, number, parseLabels } from "./words.js";

const COLOURS = 8; // as many as the style sheet has

export const colour = (label) => `colour-${label.id % COLOURS}`;

export function showLabels(place, session, signal) {
  const heading = h("h2");
  const list = h("div");
  const removed = h("div");
  const problem = h("p.problem", { role: "alert" });
  const input = h("textarea", {
    rows: 1,
    dir: "auto",
    "aria-label": "New labels",
    placeholder: "Type or paste labels",
  });
  const form = h("form.adding", { onsubmit: add }, input, h("button", "Add"));

  async function add(event) {
    event.preventDefault();
    const typed = input.value;
    const labels = parseLabels(typed);
    if (!labels.length) return;
    input.value = "";
    problem.textContent = "";
    try {
      await session.openForm()({ do: "add labels", labels }, `add ${typed}`);
    } catch (error) {
      input.value ||= typed;
      problem.textContent = error.message;
    }
  }

  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) add(event);
  };

  function show() {
    const { question } = session;
    const kind = question.multi_label ? "Tags" : "Labels";
    draw(heading, question.is_find ? "Looking for" : kind);
    draw(list, labelLists(session));
    draw(
      removed,
      question.removed_labels.length > 0 &&
        h(
          "details",
          h("summary", `Removed labels (${question.removed_labels.length})`),
          h(
            "ul.plain",
            question.removed_labels.map((label) => removedLine(session, label)),
          ),
        ),
    );
  }

  const ways = h(
    "div.buttons",
    button(".small", "Suggest labels", () => suggestLabels(session)),
    button(".small", "Load a file", () => chooseFile((file) => loadLabels(session, file))),
  );
  place.replaceChildren(
    heading,
    list,
    ...(session.question.is_find ? [] : [form, problem, ways, removed]),
  );
  session.on("state", show, signal);
  show();
  if (!session.question.labels.length) input.focus();
}

function labelLists(session) {
  const { labels, unlabelled, multi_label, is_complete, is_find, verdict } = session.question;
  const most = Math.max(unlabelled, ...labels.map((label) => label.count));
  const filter = (label) => () => filterRows(session, { label });
  const count = (rows) => is_complete && [h("span.count", number(rows)), bar(rows, most)];
  const line = (label) =>
    h(
      "li",
      { "data-key": label.id, class: colour(label) },
      button(
        ".label",
        [
          label.digit ? h("kbd", label.digit) : h("span"),
          h(
            "span.name",
            own(label.name),
            label.other && [" ", h("span.role", "catch-all")],
            !is_find &&
              verdict?.doubted.includes(label.id) && [" ", h("span.role.bad", "in doubt")],
          ),
          count(label.count),
        ],
        filter(label.id),
      ),
      !is_find &&
        button(".small.quiet", "Open", () => openLabel(session, label), {
          "aria-label": `Open ${label.key}`,
          title: "See its sub-issues, or split it",
        }),
      !(is_find && label.other) &&
        button(".small.quiet", "Edit", () => editLabel(session, label.id), {
          "aria-label": `Edit ${label.key}`,
        }),
    );
  const groups = [...new Set(labels.map((label) => label.group))];
  groups.sort((a, b) => !a - !b); // the labels with no group come last
  return [
    groups.map((group) =>
      h(
        "div",
        { "data-key": `group ${group}` },
        groups.some(Boolean) && h("h3", own(group || "No group")),
        h("ul.labels", labels.filter((label) => label.group === group).map(line)),
      ),
    ),
    is_complete &&
      unlabelled > 0 &&
      h(
        "ul.labels",
        h(
          "li.none",
          button(
            ".label",
            [h("span"), h("span.name", multi_label ? "No tags" : "No label"), count(unlabelled)],
            filter("none"),
          ),
        ),
      ),
  ];
}

function removedLine(session, { id, name, answers, was_split, successors }) {
  const heirs = successors.map((each) => session.label(each).key).join(", ");
  const fate = heirs
    ? `${was_split ? "Split" : "Merged"} into ${heirs}`
    : answers > 0 && `${counted(answers, "answer")} kept`;
  return h(
    "li",
    { "data-key": id },
    h("span.grow", own(name), fate && h("span.hint", fate)),
    button(
      ".small",
      "Restore",
      () => session.send({ do: "restore label", label: id }, `restore “${name}”`),
      { "aria-label": `Restore ${name}` },
    ),
  );
}
