// The Counts step: each label's rows, in the whole file, by a group or by month.

import { bar, draw, field, h, own, scrolling, select } from "./dom.js";
import { followFigures, standIn } from "./figures.js";
import { colour } from "./labels.js";
import { DATE_ORDERS } from "./report.js";
import { call } from "./server.js";
import { counted, nameColumn, number, percent } from "./words.js";

const SENTIMENTS = ["positive", "negative", "neutral", "mixed"];
const SHADES = 5; // as many as the style sheet has

export function showCounts(place, session, signal) {
  const choices = h("div.fields");
  const result = h("div");
  const chosen = { by: "", date_order: "", file: "" };
  let columns = { groups: [], dates: [] };

  const isMonthly = () => columns.dates.includes(chosen.by);

  function path() {
    const wanted = { ...chosen, monthly: isMonthly() };
    return `/counts?${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`;
  }

  function showChoices() {
    const { files } = session.state;
    const onchange =
      (name) =>
      ({ target }) => {
        chosen[name] = target.value;
        load();
      };
    const choice = (words, name, options) =>
      field(words, select({ onchange: onchange(name) }, options, chosen[name]));
    const ways = [
      ["", "The whole file"],
      ...columns.dates.map((name) => [name, `Month of ${nameColumn(files[0], name)}`]),
      ...columns.groups.map((name) => [name, nameColumn(files[0], name)]),
    ];
    draw(
      choices,
      choice("Count by", "by", ways),
      isMonthly() && choice("Dates", "date_order", DATE_ORDERS),
      files.length > 1 &&
        choice("File", "file", [
          ["", "Every file"],
          ...files.map(({ id, file_name }) => [id, file_name]),
        ]),
    );
  }

  function show(found) {
    const { figures } = found;
    showChoices();
    if (!figures) return draw(result, standIn(found));
    draw(
      result,
      figures.notices.map((notice) => h("p.note", notice)),
      scrolling("Counts", chosen.by ? byPart(figures) : whole(figures, session.question)),
      h(
        "p.hint",
        figures.is_corrected
          ? "The corrected counts allow for the mistakes that your audit found. The true count is probably within the range."
          : "These counts include Sortal’s mistakes. An audit corrects for them.",
      ),
    );
  }

  place.append(h("section.card", h("h2", "Counts"), choices, result));
  const load = followFigures(session, path, show, signal);
  call("GET", `/projects/${session.project}/columns`).then(
    (found) => {
      columns = found;
      if (!signal.aborted) showChoices();
    },
    () => {}, // the figures fail too, and say why
  );
}

const corrected = ({ estimate, low, high }) =>
  estimate != null && [number(estimate), h("span.range", ` (${number(low)}–${number(high)})`)];

function whole({ lines, is_corrected }, { labels }) {
  const most = Math.max(...lines.map(({ count }) => count));
  const sentiments = SENTIMENTS.filter((name) => name in lines[0]);
  const groups = [
    ...new Map(lines.filter((line) => line.group).map((line) => [line.group, line])).values(),
  ];
  const colourOf = (key) => labels.filter((label) => label.key === key).map(colour)[0];
  const line = (each) =>
    h(
      "tr",
      { class: colourOf(each.label) },
      h("th", { scope: "row" }, own(each.label), bar(each.count, most)),
      h("td", number(each.count)),
      h("td", percent(each.share)),
      is_corrected && h("td", corrected(each)),
      sentiments.map((name) => h("td", each[name] == null ? "" : number(each[name]))),
    );
  const groupLine = ({ group, group_count, group_share }) =>
    h(
      "tr",
      h("th", { scope: "row" }, "Group: ", own(group)),
      h("td", number(group_count)),
      h("td", percent(group_share)),
    );
  const headings = ["Label", "Rows", "Share"];
  if (is_corrected) headings.push("Corrected");
  headings.push(...sentiments);
  return h(
    "table.counts.whole",
    h(
      "thead",
      h(
        "tr",
        headings.map((name) => h("th", name)),
      ),
    ),
    h("tbody", lines.map(line)),
    groups.length > 0 &&
      h(
        "tbody",
        groups.filter(({ group }) => labels.some((label) => label.group === group)).map(groupLine),
      ),
  );
}

function byPart({ lines, parts }) {
  const cells = new Map(lines.map((line) => [JSON.stringify([line.label, line.part]), line]));
  const most = Math.max(...lines.map(({ share }) => share)) || 1;
  function cell(label, part) {
    if (!part.rows) return h("td", "–");
    const line = cells.get(JSON.stringify([label, part.name])) ?? { count: 0, share: 0 };
    return h(
      "td",
      { class: `shade-${Math.ceil((SHADES * line.share) / most)}` },
      h("strong", percent(line.share)),
      h("span.detail", counted(line.count, "row")),
      line.estimate != null && h("span.detail", "corrected ", corrected(line)),
    );
  }
  return h(
    "table.counts",
    h(
      "thead",
      h(
        "tr",
        h("th", "Label"),
        parts.map(({ name, rows }) => h("th", own(name), h("span.detail", counted(rows, "row")))),
      ),
    ),
    h(
      "tbody",
      [...new Set(lines.map(({ label }) => label))].map((label) =>
        h(
          "tr",
          h("th", { scope: "row" }, own(label)),
          parts.map((part) => cell(label, part)),
        ),
      ),
    ),
  );
}
