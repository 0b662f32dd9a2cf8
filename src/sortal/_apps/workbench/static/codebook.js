// Choosing among proposed labels: the suggested codebook, a label's sub-issues, or a labels file.

import { openDialog } from "./dialog.js";
import { bar, draw, field, h, own, select, tick } from "./dom.js";
import { call } from "./server.js";
import { direction, parseLabels, percent } from "./words.js";

export function suggestLabels(session) {
  addProposed(session, "Suggested labels", call("POST", `${session.path}/suggestions`));
}

export function loadLabels(session, file) {
  addProposed(
    session,
    `Labels in ${file.name}`,
    call("PUT", `/labels?name=${encodeURIComponent(file.name)}`, file),
  );
}

function addProposed(session, title, coming) {
  const save = session.openForm();
  const question = session.question.id;
  const proposals = new Proposals(coming, "texts", session.question.labels);
  openDialog({
    title,
    body: proposals.element,
    confirm: "Add these",
    isWide: true,
    async submit() {
      const labels = proposals.listKept();
      if (!labels.length) throw new Error("No label is ticked.");
      await save({ do: "add labels", labels });
      proposals.merge(session, question);
    },
  });
}

/** What a label's rows are about, and splitting it by that or by the user's own names. */
export function openLabel(session, label) {
  const save = session.openForm();
  const question = session.question.id;
  const proposals = new Proposals(
    call("POST", `${session.path}/suggestions?within=${label.id}`),
    "rows with this label",
    [],
  );
  const typed = h("textarea", { rows: 2, dir: "auto" });
  openDialog({
    title: ["Inside “", own(label.name), "”"],
    body: [
      proposals.element,
      field("Parts of your own", typed, "With commas between them, or one on each line."),
      tick({ name: "rest", checked: true }, ["Keep “", own(label.name), "” for the rest"]),
      h(
        "p.hint",
        "Its rows are shared out among the parts. Those that you had checked need checking again. Restore takes it all back.",
      ),
    ],
    confirm: "Split into these",
    isWide: true,
    async submit(form) {
      const group = label.other ? label.group : label.group || label.name;
      const parts = [...proposals.listKept(), ...parseLabels(typed.value)].map((part) => ({
        ...part,
        group,
      }));
      if (form.elements.rest.checked) parts.push({ ...label, group });
      await save({ do: "split label", label: label.id, parts });
      proposals.merge(session, question);
    },
  });
}

class Proposals {
  element = h("div", h("p.hint", { role: "status" }, "Reading the texts…"));
  #entries = [];

  /** `coming` is the server's promise of them. Their shares are `of` something. */
  constructor(coming, of, known) {
    Object.assign(this, { of, known });
    coming.then(
      ({ labels, covered, notices = [] }) => {
        this.#entries = labels.map((label) => ({ ...label, isKept: true, into: "" }));
        Object.assign(this, { covered, notices });
        this.#show();
      },
      (error) => draw(this.element, h("p.problem", { role: "alert" }, error.message)),
    );
  }

  listKept() {
    return this.#entries
      .filter(({ isKept }) => isKept)
      .map(({ isKept, into, share, quotes, ...label }) => label);
  }

  /** Each is added first, and then merged, so that its rows go with it. */
  merge(session, question) {
    for (const { isKept, name, into } of this.#entries) {
      const heir = this.#entries[into];
      if (isKept && heir) {
        session.send({ do: "merge label", question, label: tidy(name), into: tidy(heir.name) });
      }
    }
  }

  #show() {
    const entries = this.#entries;
    const isHeir = ({ isKept, into }) => isKept && into === "";
    for (const entry of entries) {
      if (entry.into !== "" && !isHeir(entries[entry.into])) entry.into = "";
    }
    const heirs = entries.flatMap((entry, at) =>
      isHeir(entry) ? [[at, `Merge into ${entry.name}`]] : [],
    );
    draw(
      this.element,
      this.notices.map((notice) => h("p.note", notice)),
      !entries.length && h("p", "No more labels were found."),
      this.covered > 0 &&
        h(
          "p.hint",
          `Together they cover about ${percent(this.covered)} of the ${this.of}. Untick, rename or merge any of them.`,
        ),
      h(
        "ul.plain.codebook",
        entries.map((entry, at) =>
          this.#line(
            entry,
            at,
            heirs.filter(([other]) => other !== at),
          ),
        ),
      ),
    );
  }

  #line(entry, at, heirs) {
    const { name, description, keywords, group, share, quotes = [] } = entry;
    const change =
      (what, from) =>
      ({ target }) => {
        entry[what] = target[from];
        this.#show();
      };
    const isKnown = this.known.some((label) => label.name.toLowerCase() === name.toLowerCase());
    const about = [
      group && `In ${group}`,
      description,
      keywords.join(", "),
      isKnown && "This updates the label that you have",
    ];
    return h(
      "li",
      { "data-key": at, class: !entry.isKept && "dropped" },
      h("input", {
        type: "checkbox",
        checked: entry.isKept,
        "aria-label": `Keep ${name}`,
        onchange: change("isKept", "checked"),
      }),
      h(
        "div.grow",
        h(
          "div.fields",
          h("input.grow", {
            value: name,
            dir: "auto",
            "aria-label": `Name of label ${at + 1}`,
            oninput: change("name", "value"),
          }),
          share != null &&
            h(
              "span.share",
              percent(share),
              bar(share, Math.max(...this.#entries.map((each) => each.share ?? 0))),
            ),
          share != null &&
            select(
              {
                "aria-label": `Merge ${name}`,
                disabled: !entry.isKept,
                onchange: change("into", "value"),
              },
              [["", "On its own"], ...heirs],
              entry.into,
            ),
        ),
        h("p.hint", own(about.filter(Boolean).join(" · "))),
        quotes.map((quote) => h("blockquote", { dir: direction(quote) }, quote)),
      ),
    );
  }
}

const tidy = (name) => name.trim().replace(/\s+/g, " ");
