// Editing, merging and removing a label.

import { openLabel } from "./codebook.js";
import { openDialog } from "./dialog.js";
import { button, field, h, own, select, tick } from "./dom.js";
import { splitAtCommas } from "./words.js";

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const line = (name, value, more) =>
  h("input", { name, value, dir: "auto", autocomplete: "off", ...more });
const box = (name, value) => h("textarea", { name, rows: 2, dir: "auto" }, value);

function readForm(form) {
  const data = new FormData(form);
  return {
    name: data.get("name"),
    description: data.get("description"),
    group: data.get("group") ?? "",
    other: data.has("other"),
    keywords: splitAtCommas(data.get("keywords")),
    examples: lines(data.get("examples")),
    matches: lines(data.get("answers")),
  };
}

export function editLabel(session, id) {
  const { labels, is_find } = session.question;
  const label = session.label(id);
  const others = labels.filter((each) => each !== label);
  const saveAction = session.openForm();
  const save = (action) => saveAction({ label: id, ...action }, `${action.do} “${label.name}”`);

  /** Only what was changed here is sent, so that another window's edits to the rest are kept. */
  async function saveEdits() {
    const changed = Object.entries(readForm(form)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
    );
    if (changed.length) await save({ do: "edit label", ...Object.fromEntries(changed) });
    return { ...label, ...Object.fromEntries(changed) };
  }

  const saveThen = (next) => () =>
    dialog.attempt(async () => {
      const edited = await saveEdits();
      dialog.close();
      next(edited);
    });

  const dialog = openDialog({
    title: "Edit the label",
    body: [
      field(is_find ? "What to look for" : "Name", line("name", label.name)),
      field(
        "Description",
        box("description", label.description),
        "What belongs here, in the words that your texts use.",
      ),
      field("Keywords", line("keywords", label.keywords.join(", ")), "With commas between them."),
      !is_find && [
        field(
          "Group",
          line("group", label.group, { list: "groups" }),
          "Labels in a group are also counted together.",
        ),
        h(
          "datalist",
          { id: "groups" },
          [...new Set(others.map((each) => each.group))].map(
            (value) => value && h("option", { value }),
          ),
        ),
        tick(
          { name: "other", checked: Boolean(label.other) },
          "Catch-all",
          "It takes the texts that fit no other label.",
        ),
      ],
      h(
        "details",
        { open: label.examples.length + label.matches.length > 0 },
        h("summary", "Examples and whole answers"),
        field(
          "Examples",
          box("examples", label.examples.join("\n")),
          "Texts that belong here, one on each line.",
        ),
        field(
          "Whole answers",
          box("answers", label.matches.join("\n")),
          "Answers such as “n/a” that always get this label.",
        ),
      ),
    ],
    confirm: "Save",
    submit: saveEdits,
    extra: (attempt) =>
      !is_find && [
        button(
          ".apart",
          "Split…",
          saveThen((edited) => openLabel(session, edited)),
        ),
        others.length > 0 &&
          button(
            "",
            "Merge…",
            saveThen((edited) => merge(edited, others, save)),
          ),
        button(".danger", "Remove", () => attempt(() => save({ do: "remove label" }))),
      ],
  });
  const form = dialog.element.querySelector("form");
  const before = readForm(form);
}

function merge(label, others, save) {
  const into = select({ required: true }, [
    ["", "Choose a label"],
    ...others.map(({ id, key }) => [id, key]),
  ]);
  openDialog({
    title: ["Merge “", own(label.name), "”"],
    body: field(
      "Into",
      into,
      "That label takes over its rows, your answers and its keywords. Restore takes it all back.",
    ),
    confirm: "Merge",
    submit: () => save({ do: "merge label", into: Number(into.value) }),
  });
}
