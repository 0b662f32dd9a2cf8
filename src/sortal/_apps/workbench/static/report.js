// The Report step: choosing the groups, the date and the outcome.

import { draw, field, h, own, select, tick } from "./dom.js";
import { listDownloads } from "./downloads.js";
import { call } from "./server.js";
import { counted, nameColumn } from "./words.js";

export const DATE_ORDERS = [
  ["", "Automatic"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];

export async function showReport(place, session, signal) {
  const storeKey = `sortal.report.${session.project}`;
  const form = h("form.report-choices", {
    onchange: () => localStorage.setItem(storeKey, JSON.stringify(readChoices())),
  });
  const list = h("ul.plain.downloads");

  function readChoices() {
    const data = new FormData(form);
    return { ...Object.fromEntries([...data].filter(([, value]) => value)), by: data.getAll("by") };
  }

  function offers() {
    const { audit } = session.question;
    const trust = audit
      ? `It has your audit of ${counted(audit.rows, "row")}.`
      : "After an audit, it also says how far the counts can be trusted.";
    return [
      {
        title: "Report",
        kind: "report",
        choices: readChoices,
        about: `One page for every question and file, to print or to send on. ${trust}`,
      },
    ];
  }

  place.append(h("section.card", h("h2", "Report"), form, list));
  listDownloads(list, session, offers, signal);
  try {
    const columns = await call("GET", `/projects/${session.project}/columns`);
    draw(
      form,
      choices(
        columns,
        session.state.files[0],
        JSON.parse(localStorage.getItem(storeKey)) ?? { by: [] },
      ),
    );
  } catch (error) {
    draw(form, h("p.problem", { role: "alert" }, error.message));
  }
}

function choices({ groups, dates, outcomes }, file, chosen) {
  const choice = (name, none, columns) =>
    select(
      { name },
      [["", none], ...columns.map((column) => [column, nameColumn(file, column)])],
      chosen[name],
    );
  return [
    groups.length > 0 &&
      h(
        "fieldset",
        h("legend", "Compare these groups"),
        h(
          "div.options",
          groups.map((value) =>
            tick(
              { name: "by", value, checked: chosen.by.includes(value) },
              own(nameColumn(file, value)),
            ),
          ),
        ),
      ),
    h(
      "div.fields",
      dates.length > 0 && field("Follow over time", choice("date", "Automatic", dates)),
      dates.length > 0 &&
        field("Dates", select({ name: "date_order" }, DATE_ORDERS, chosen.date_order)),
      outcomes.length > 0 && field("Outcome", choice("outcome", "None", outcomes)),
    ),
    outcomes.length > 0 &&
      h(
        "p.hint",
        "An outcome is a rating, a score or a yes and no. The report says which labels go with a higher or a lower one.",
      ),
  ];
}
