// Before any sorting: the file as it was read, and what is to be sorted.

import { draw, field, h, own, scrolling, select } from "./dom.js";
import {
  columnChoices,
  kindChoices,
  languageChoice,
  listTicked,
  questionFrom,
} from "./question-form.js";
import { call, newId } from "./server.js";
import { formSaver } from "./session.js";
import { counted, direction, nameColumn } from "./words.js";

const ENCODINGS = [
  ["utf-8", "Unicode (UTF-8)"],
  ["utf-16", "Unicode (UTF-16)"],
  ["cp1252", "Western European"],
  ["mac-roman", "Western European (Mac)"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"],
  ["cp1254", "Turkish"],
  ["cp1255", "Hebrew"],
  ["cp1256", "Arabic"],
  ["cp1257", "Baltic"],
  ["cp874", "Thai"],
  ["cp932", "Japanese"],
  ["gb18030", "Chinese (simplified)"],
  ["big5", "Chinese (traditional)"],
  ["cp949", "Korean"],
];
const HEADER_ROWS = [
  [0, "No header"],
  ...Array.from({ length: 30 }, (_, at) => [at + 1, `Row ${at + 1}`]),
];

/** With a `project`, the file is to be added to that. */
export async function showPreview(screen, upload, name, project, signal) {
  const id = newId();
  const reading = { sheet: null, encoding: null, header_row: null };
  const { projects, starter } = await call("GET", "/projects");
  const host = projects.find((each) => each.id === project);
  const earlier =
    !host &&
    projects.find((each) => !each.removed && each.files.some((file) => file.upload === upload));
  const choices = h("div.fields");
  const rows = h("div");
  const columns = h("div");
  const language = h("div");
  const start = h("button.primary.large", { disabled: true }, host ? "Add this file" : "Start");
  const problem = h("p.problem", { role: "alert" });
  let shown = null; // the last reading that worked
  let isRead = false; // whether that is the present one
  let ticked = null; // by the user: each column's name and position
  let latest = 0;

  async function read() {
    const mine = ++latest;
    start.disabled = true;
    const result = await call("POST", "/preview", { upload, name, reading }).catch(
      (error) => error,
    );
    if (mine !== latest) return;
    isRead = !(result instanceof Error);
    start.disabled = !isRead;
    if (isRead) {
      if (result.is_foreign !== shown?.is_foreign) {
        language.replaceChildren(languageChoice({ multilingual: result.is_foreign }));
      }
      if (result.reading.sheet !== shown?.reading.sheet) {
        ticked = ticked?.map(({ column }) => ({ column }));
      }
      shown = result;
    }
    draw(choices, readingChoices(shown, reading, read));
    columns.replaceChildren(isRead ? columnChoices(shown, chooseColumns()) : "");
    if (isRead) showRows();
    else draw(rows, h("p.note.warning", { role: "alert" }, result.message));
  }

  /** Another header row gives a column another name, so a tick then stays at its position. */
  function chooseColumns() {
    const kept = (ticked ?? []).map(({ column, at }) =>
      shown.columns.includes(column) ? column : shown.columns[at],
    );
    return kept.some((column) => column !== undefined) ? kept : shown.likeliest;
  }

  function onchange({ target }) {
    if (!isRead || target.name !== "columns") return;
    ticked = listTicked(form, shown).map((column) => ({
      column,
      at: shown.columns.indexOf(column),
    }));
    showRows();
  }

  function showRows() {
    const chosen = host
      ? host.questions.flatMap((question) => question.columns)
      : listTicked(form, shown);
    const cell = (tag, text, at) =>
      h(tag, { class: chosen.includes(shown.columns[at]) && "chosen", dir: direction(text) }, text);
    draw(
      rows,
      shown.notices.map((notice) => h("p.note", notice)),
      scrolling(
        "The first rows",
        h(
          "table.preview",
          h(
            "thead",
            h(
              "tr",
              shown.columns.map((column, at) => cell("th", nameColumn(shown, column), at)),
            ),
          ),
          h(
            "tbody",
            shown.rows.map((cells) =>
              h(
                "tr",
                cells.map((text, at) => cell("td", text, at)),
              ),
            ),
          ),
        ),
      ),
      h(
        "p.hint",
        counted(shown.size, "row"),
        shown.size > shown.rows.length && `, of which these are the first ${shown.rows.length}`,
        ".",
      ),
    );
  }

  /** Returns the address to go on to. */
  async function save() {
    const file = { upload, name, reading: { ...reading, sheet: shown.reading.sheet } };
    if (host) {
      await formSaver(host.id, host.revision)({ do: "add file", ...file }, `add ${name}`);
      return `#/project/${host.id}/0/files`;
    }
    const question = { ...questionFrom(form, shown), labels: starter?.labels ?? [] };
    await call("PUT", `/projects/${id}`, { ...file, questions: [question] });
    return `#/project/${id}`;
  }

  async function onsubmit(event) {
    event.preventDefault();
    start.disabled = true;
    try {
      const address = await save();
      if (!signal.aborted) location.replace(address);
    } catch (error) {
      problem.textContent = error.message;
      start.disabled = false;
    }
  }

  const asked = host
    ? h("p", "It will be sorted by the model of “", own(host.name), "”.")
    : [
        h("h2", "What should be sorted?"),
        columns,
        kindChoices({ multi_label: starter?.multi_label }, { canFind: true }),
        language,
      ];
  const cancel = h(
    "a.button.large",
    { href: host ? `#/project/${host.id}/0/files` : "#/" },
    "Cancel",
  );
  const form = h(
    "form.card",
    { onsubmit, onchange },
    asked,
    problem,
    h("div.buttons", start, cancel),
  );
  if (signal.aborted) return;
  draw(rows, h("p.hint", "Reading the file…"));
  draw(
    screen,
    h(
      "div.page",
      h("h1", own(name)),
      earlier &&
        h(
          "p.note",
          "You have worked on this file before. ",
          h("a", { href: `#/project/${earlier.id}` }, "Go on with “", own(earlier.name), "”"),
          ", or start afresh below.",
        ),
      h("section.card", h("h2", "Does this look right?"), choices, rows),
      form,
    ),
  );
  await read();
}

/** Only those that the file's format has. If it could not be read at all, any might help. */
function readingChoices(shown, reading, read) {
  const found = shown?.reading ?? {};
  function choice(words, name, options) {
    const onchange = ({ target: { value } }) => {
      if (value === "") reading[name] = null;
      else reading[name] = name === "header_row" ? Number(value) : value;
      if (name === "sheet") reading.header_row = null;
      read();
    };
    const spelt = (value) => String(value).replace("_", "-").replace(/-sig$/, "");
    const automatic =
      reading[name] === null && options.find(([value]) => spelt(value) === spelt(found[name]));
    const first = ["", automatic ? `Automatic: ${automatic[1]}` : "Automatic"];
    return field(words, select({ onchange, "data-key": name }, [first, ...options], reading[name]));
  }
  return [
    shown?.sheets.length > 1 &&
      choice(
        "Sheet",
        "sheet",
        shown.sheets.map((sheet) => [sheet, sheet]),
      ),
    (shown?.has_header_choice ?? true) && choice("Header row", "header_row", HEADER_ROWS),
    found.encoding !== null && choice("Encoding", "encoding", ENCODINGS),
  ];
}
