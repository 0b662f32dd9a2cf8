// The Files step: adding next month's file, and what has changed since the one before.

import { button, chooseFile, draw, field, h, own, scrolling, select } from "./dom.js";
import { followFigures, standIn } from "./figures.js";
import { alert } from "./messages.js";
import { filterRows } from "./review.js";
import { upload } from "./server.js";
import { counted, direction, percent } from "./words.js";

export function showFiles(place, session, signal) {
  const list = h("ul.plain");
  const reading = h("p.hint", { role: "status" });
  const changes = h("div");
  const chosen = {};
  let reload = null;

  async function add(file) {
    draw(reading, `Reading ${file.name}…`);
    try {
      location.hash = `#/open/${await upload(file)}/${session.project}`;
    } catch (error) {
      draw(reading);
      alert(error.message);
    }
  }

  const line = ({ id, file_name, size }) =>
    h(
      "li",
      { "data-key": id },
      h("span.grow", own(file_name), h("span.hint", counted(size, "row"))),
      button(".small.quiet", "Review", () => filterRows(session, { file: id }), {
        "aria-label": `Review ${file_name}`,
      }),
      id > 0 &&
        button(".small.quiet", "Remove", () => session.send({ do: "remove file", file: id }), {
          "aria-label": `Remove ${file_name}`,
        }),
    );

  /** The last two files, unless the user has chosen others. */
  function pair() {
    const ids = session.state.files.map(({ id }) => id);
    const pick = (name, usual) => (ids.includes(chosen[name]) ? chosen[name] : ids.at(usual));
    return { earlier: pick("earlier", -2), later: pick("later", -1) };
  }

  function showChanges(found) {
    const { files } = session.state;
    if (files.length < 2) return draw(changes);
    const onchange =
      (name) =>
      ({ target }) => {
        chosen[name] = Number(target.value);
        reload();
      };
    const choice = (words, name) =>
      field(
        words,
        select(
          { onchange: onchange(name) },
          files.map((x) => [x.id, x.file_name]),
          pair()[name],
        ),
      );
    draw(
      changes,
      h(
        "section.card",
        h("h2", "What changed"),
        h("div.fields", choice("From", "earlier"), choice("To", "later")),
        h("div", found.figures ? comparison(found.figures) : standIn(found)),
      ),
    );
  }

  function show() {
    draw(list, session.state.files.map(line));
    if (session.state.files.length > 1) {
      reload ??= followFigures(
        session,
        () => `/changes?${new URLSearchParams(pair())}`,
        showChanges,
        signal,
      );
    }
  }

  place.append(
    h(
      "section.card",
      h("h2", "Files"),
      h(
        "p",
        "Add next month’s export, and it is sorted by the same model, with all that you have taught it.",
      ),
      list,
      h(
        "div.buttons",
        button(".primary", "Add a file", () => chooseFile(add)),
        reading,
      ),
    ),
    changes,
  );
  session.on("state", show, signal);
  show();
}

const points = (share) =>
  (100 * share).toLocaleString("en", {
    signDisplay: "exceptZero",
    minimumFractionDigits: 1,
    maximumFractionDigits: 1,
  });

function comparison({ lines, themes, notices }) {
  const line = ({ label, earlier_share, later_share, change, low, high, significant }) =>
    h(
      "tr",
      h("th", { scope: "row" }, own(label)),
      h("td", percent(earlier_share)),
      h("td", percent(later_share)),
      h(
        "td",
        significant ? h("strong", points(change)) : points(change),
        h("span.detail", `${points(low)} to ${points(high)}`),
      ),
      h("td", significant ? h("strong", change > 0 ? "Up" : "Down") : "May be chance"),
    );
  return [
    notices.map((notice) => h("p.note", notice)),
    scrolling(
      "Changes",
      h(
        "table.counts",
        h(
          "thead",
          h(
            "tr",
            ["Label", "Before", "After", "Change, in points", "Verdict"].map((name) =>
              h("th", { scope: "col" }, name),
            ),
          ),
        ),
        h("tbody", lines.map(line)),
      ),
    ),
    themes.length > 0 && h("h3", "New themes"),
    themes.map(({ name, share, quotes }) => [
      h("p", h("strong", own(name || "Alike texts")), ` · ${percent(share)} of the later file`),
      quotes.map((quote) => h("blockquote", { dir: direction(quote) }, quote)),
    ]),
  ];
}
