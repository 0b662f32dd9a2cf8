// The Counts step: each label's rows, in the whole file, by a group or by month.

import { bar, draw, field, h, own, scrolling, select } from "./dom.js";
import { colour } from "./labels.js";
import { whenSorted } from "./server.js";
import { counted, number, percent } from "./words.js";

const SENTIMENTS = ["positive", "negative", "neutral", "mixed"];
const DATE_ORDERS = [["", "Automatic"], ["dmy", "Day first"], ["mdy", "Month first"]];
const SHADES = 5;

export function showCounts(place, session, signal) {
  const [choices, result] = [h("div.fields"), h("div")];
  let by = "", order = "", dates = [];

  function path() {
    const [kind, at] = by.split(" "), query = new URLSearchParams();
    if (by) query.set("by", session.state.columns[at]);
    if (kind === "month") query.set("monthly", true);
    if (kind === "month" && order) query.set("date_order", order);
    return `/counts?${query}`;
  }

  function show({ figures, waiting, problem }) {
    const { columns, question } = session.state;
    dates = figures?.dates ?? dates;
    const ways = columns.flatMap((name, at) =>
      dates.includes(name) ? [[`month ${at}`, `Month of ${name}`]] : question.columns.includes(name) ? [] : [[`column ${at}`, name]]);
    draw(choices,
      field("Count by", select({ onchange: ({ target }) => ((by = target.value), load()) }, [["", "The whole file"], ...ways], by)),
      by.startsWith("month") && field("Dates", select({ onchange: ({ target }) => ((order = target.value), load()) }, DATE_ORDERS, order)));
    if (!figures) return draw(result, h("p", { class: problem ? "note warning" : "hint", role: "status" }, problem ?? waiting));
    draw(result,
      figures.notices.map((notice) => h("p.note", notice)),
      scrolling("Counts", by ? byPart(figures) : whole(figures, question)),
      h("p.hint", figures.is_corrected
        ? "The corrected counts allow for the mistakes that your audit found. The true count is probably within the range."
        : "These counts include Sortal’s mistakes. An audit corrects for them."));
  }

  place.append(h("section.card", h("h2", "Counts"), choices, result));
  const load = followFigures(session, path, show, signal);
  show({ waiting: "Counting…" });
}

/** `show` gets {figures}, {waiting} or {problem}. Returns a function that asks again at once. */
function followFigures(session, path, show, signal) {
  let latest = 0, revision = null;

  async function load() {
    const mine = ++latest, isWanted = () => mine === latest && !signal.aborted;
    revision = session.state.revision;
    try {
      const response = await whenSorted(session.path + path(), (waiting) => isWanted() && (show({ waiting }), true));
      const figures = await response?.json();
      if (isWanted()) show({ figures });
    } catch (error) {
      if (!isWanted()) return;
      if (!error.status) revision = null; // so that it is asked for again once the server is back
      show({ problem: error.message });
    }
  }

  session.on("state", (state) => !signal.aborted && state.revision !== revision && load(), signal);
  load();
  return load;
}

const corrected = ({ estimate, low, high }) =>
  estimate != null && [number(estimate), h("span.range", ` (${number(low)}–${number(high)})`)];

function whole({ lines, is_corrected }, { labels }) {
  const most = Math.max(...lines.map(({ count }) => count)), felt = SENTIMENTS.filter((name) => name in lines[0]);
  const groups = [...new Map(lines.filter((line) => line.group).map((line) => [line.group, line])).values()];
  const colourOf = (key) => labels.filter((label) => label.key === key).map(colour)[0];
  const line = (each) => h("tr", { class: colourOf(each.label) },
    h("th", { scope: "row" }, own(each.label), bar(each.count, most)),
    h("td", number(each.count)), h("td", percent(each.share)),
    is_corrected && h("td", corrected(each)),
    felt.map((name) => h("td", each[name] == null ? "" : number(each[name]))));
  const groupLine = ({ group, group_count, group_share }) =>
    h("tr", h("th", { scope: "row" }, "Group: ", own(group)), h("td", number(group_count)), h("td", percent(group_share)));
  return h("table.counts.whole",
    h("thead", h("tr", ["Label", "Rows", "Share", ...(is_corrected ? ["Corrected"] : []), ...felt].map((name) => h("th", name)))),
    h("tbody", lines.map(line)),
    groups.length > 0 && h("tbody", groups.filter(({ group }) => labels.some((label) => label.group === group)).map(groupLine)));
}

function byPart({ lines, parts }) {
  const cells = new Map(lines.map((line) => [JSON.stringify([line.label, line.part]), line]));
  const most = Math.max(...lines.map(({ share }) => share)) || 1;
  function cell(label, part) {
    const line = cells.get(JSON.stringify([label, part.name])) ?? { count: 0, share: 0 };
    return h("td", { class: `shade-${Math.ceil((SHADES * line.share) / most)}` },
      h("strong", percent(line.share)), h("span.detail", counted(line.count, "row")),
      line.estimate != null && h("span.detail", "corrected ", corrected(line)));
  }
  return h("table.counts",
    h("thead", h("tr", h("th", "Label"), parts.map(({ name, rows }) => h("th", own(name), h("span.detail", counted(rows, "row")))))),
    h("tbody", [...new Set(lines.map(({ label }) => label))].map((label) =>
      h("tr", h("th", { scope: "row" }, own(label)), parts.map((part) => cell(label, part))))));
}
