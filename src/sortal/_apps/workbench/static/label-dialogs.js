// Editing, merging and removing a label, and choosing among proposed ones.

import { openDialog } from "./dialog.js";
import { button, draw, field, h, own, select, tick } from "./dom.js";
import { percent } from "./words.js";

const split = (text, separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);

export function editLabel(session, id) {
  const { question, revision } = session.state, label = session.label(id);
  const save = (action) => session.save({ question: question.id, label: id, ...action }, revision);
  const line = (name, value, more) => h("input", { name, value, dir: "auto", autocomplete: "off", ...more });
  const box = (name, value) => h("textarea", { name, rows: 2, dir: "auto" }, value);
  const valuesIn = (data) => ({
    name: data.get("name"),
    description: data.get("description"),
    group: data.get("group"),
    other: data.has("other"),
    keywords: split(data.get("keywords"), /[,;\n]/),
    examples: split(data.get("examples"), "\n"),
    matches: split(data.get("answers"), "\n"),
  });
  const others = question.labels.filter((each) => each !== label);
  const dialog = openDialog({
    title: "Edit the label",
    body: [
      field("Name", line("name", label.name)),
      field("Description", box("description", label.description), "What belongs here, in the words that your texts use."),
      field("Keywords", line("keywords", label.keywords.join(", ")), "With commas between them."),
      field("Group", line("group", label.group, { list: "groups" }), "Labels in a group are also counted together."),
      h("datalist", { id: "groups" }, [...new Set(others.map((each) => each.group))].map((value) => value && h("option", { value }))),
      tick({ name: "other", checked: Boolean(label.other) }, "Catch-all", "It takes the texts that fit no other label."),
      h("details", { open: label.examples.length + label.matches.length > 0 },
        h("summary", "Examples and whole answers"),
        field("Examples", box("examples", label.examples.join("\n")), "Texts that belong here, one on each line."),
        field("Whole answers", box("answers", label.matches.join("\n")), "Answers such as “n/a” that always get this label.")),
    ],
    confirm: "Save",
    // Only what was changed here is sent, so that another window's edits to the rest are kept.
    submit(form) {
      const changed = Object.entries(valuesIn(new FormData(form)))
        .filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
      return save({ do: "edit label", ...Object.fromEntries(changed) });
    },
    extra: (attempt) => [
      others.length > 0 && button(".apart", "Merge…", () => (dialog.close(), merge(label, others, save))),
      button(".danger", "Remove", () => attempt(() => save({ do: "remove label" }))),
    ],
  });
  const before = valuesIn(new FormData(dialog.element.querySelector("form")));
}

function merge(label, others, save) {
  const into = select({ required: true }, [["", "Choose a label"], ...others.map(({ id, key }) => [id, key])]);
  openDialog({
    title: ["Merge “", own(label.name), "”"],
    body: field("Into", into, "That label takes over its rows, your answers and its keywords. You can undo this."),
    confirm: "Merge",
    submit: () => save({ do: "merge label", into: Number(into.value) }),
  });
}

/** `coming` is the server's promise of the labels. */
export async function chooseLabels(session, title, coming) {
  const question = session.question.id, list = h("div", h("p.hint", { role: "status" }, "Reading…"));
  let labels = [];
  openDialog({
    title,
    body: list,
    confirm: "Add these",
    submit(form) {
      // A suggestion's examples are there to explain it. Nobody has said that they are right.
      const chosen = new FormData(form).getAll("label").map((at) => labels[at]).map((x) => (x.share ? { ...x, examples: [] } : x));
      if (!chosen.length) throw new Error("No label is ticked.");
      return session.save({ do: "add labels", question, labels: chosen });
    },
  });
  try {
    ({ labels } = await coming);
  } catch (error) {
    return draw(list, h("p.problem", { role: "alert" }, error.message));
  }
  draw(list, labels.length ? labels.map(proposal) : h("p", "No more labels were found."));
}

const proposal = ({ name, description, keywords, examples, share }, at) => tick(
  { name: "label", value: at, checked: true },
  [h("strong", own(name)), share && ` · about ${percent(share)} of the texts`],
  own([description, keywords.join(", "), examples[0] && `“${examples[0]}”`].filter(Boolean).join(" · ")));
