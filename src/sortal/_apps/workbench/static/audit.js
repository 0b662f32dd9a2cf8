// The Audit step: label random rows without seeing Sortal's answers, to learn how right it is.

import { bar, draw, h } from "./dom.js";
import { showRows } from "./row-list.js";
import { counted, number, percent } from "./words.js";

const ENOUGH = 100; // rows, at which the range is at most ten points either way

export function showAudit(place, session, signal) {
  const result = h("div.accuracy");
  const rows = h("div.blind");

  function show() {
    const { audit, waiting } = session.question;
    const goal = Math.min(ENOUGH, session.state.files[0].size);
    if (!audit) {
      return draw(
        result,
        h(
          "p.hint",
          `About ${goal} rows give a useful figure.`,
          waiting > 0 && " It comes once they are sorted.",
        ),
      );
    }
    const { value, low, high, rows: done, checked_before, passed_over } = audit;
    draw(
      result,
      h(
        "p",
        h("strong.figure", percent(value)),
        session.question.multi_label ? " have exactly the right tags" : " are right",
        h(
          "span.hint",
          `Probably between ${percent(low)} and ${percent(high)}, from ${counted(done, "random row")}`,
          checked_before > 0 && `, ${number(checked_before)} of which you had checked already`,
          ".",
        ),
      ),
      done < goal && bar(done, goal),
      passed_over > 0 &&
        h(
          "p.problem",
          `${counted(passed_over, "row")} passed over. Leaving out hard rows makes the figure look better than it is.`,
        ),
      h(
        "p",
        h("a", { href: location.hash.replace(/audit$/, "counts") }, "See the corrected counts"),
        ", or ",
        h("a", { href: location.hash.replace(/audit$/, "report") }, "make the report"),
        ".",
      ),
    );
  }

  place.append(
    h(
      "section.card.audit",
      h(
        "div",
        h("h2", "How right is it?"),
        h(
          "p",
          "Label these random rows yourself. Sortal’s answers are hidden so that they cannot sway you, and it learns nothing from yours, so the test stays fair.",
        ),
      ),
      result,
    ),
    rows,
  );
  session.on("state", show, signal);
  show();
  showRows(rows, session, { order: "audit" }, signal);
}
