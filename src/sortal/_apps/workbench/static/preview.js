// Before any sorting: the file as it was read, and what is to be sorted.

import { draw, field, h, own, scrolling, select } from "./dom.js";
import { columnChoices, kindChoices, languageChoice, questionFrom } from "./question-form.js";
import { call, newId } from "./server.js";
import { counted } from "./words.js";

const ENCODINGS = [
  ["utf-8", "Unicode (UTF-8)"], ["utf-16", "Unicode (UTF-16)"], ["cp1252", "Western European"],
  ["mac-roman", "Western European (Mac)"], ["cp1250", "Central European"], ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1255", "Hebrew"], ["cp1256", "Arabic"], ["cp1257", "Baltic"],
  ["cp874", "Thai"], ["cp932", "Japanese"], ["gb18030", "Chinese (simplified)"], ["big5", "Chinese (traditional)"],
  ["cp949", "Korean"],
];
const HEADER_ROWS = [[0, "No header"], ...Array.from({ length: 30 }, (_, at) => [at + 1, `Row ${at + 1}`])];

export async function showPreview(screen, upload, name, signal) {
  const id = newId(), reading = { sheet: null, encoding: null, header_row: null };
  const { projects, starter } = await call("GET", "/projects");
  const earlier = projects.find((project) => project.upload === upload && !project.removed);
  const [choices, rows, columns, language] = [h("div.fields"), h("div"), h("div"), h("div")];
  const [start, problem] = [h("button.primary.large", { disabled: true }, "Start"), h("p.problem", { role: "alert" })];
  let shown = null, latest = 0;

  async function read() {
    const mine = ++latest;
    start.disabled = true;
    const result = await call("POST", "/preview", { upload, name, reading }).catch((error) => error);
    if (mine !== latest) return;
    const isRead = !(result instanceof Error);
    if (isRead) shown = result;
    start.disabled = !isRead;
    draw(choices, readingChoices(shown, reading, read));
    columns.replaceChildren(isRead ? columnChoices(shown.columns, [shown.likeliest]) : "");
    language.replaceChildren(languageChoice({ multilingual: shown?.is_foreign }));
    if (isRead) showRows();
    else draw(rows, h("p.note.warning", { role: "alert" }, result.message));
  }

  function showRows() {
    const chosen = new FormData(form).getAll("columns");
    const marked = shown.columns.map((_, at) => ({ class: chosen.includes(String(at)) && "chosen", dir: "auto" }));
    draw(rows,
      shown.notices.map((notice) => h("p.note", notice)),
      scrolling("The first rows", h("table.preview",
        h("thead", h("tr", shown.columns.map((column, at) => h("th", marked[at], column || "(no heading)")))),
        h("tbody", shown.rows.map((cells) => h("tr", cells.map((cell, at) => h("td", marked[at], cell))))))),
      h("p.hint", `${counted(shown.size, "row")}${shown.size > shown.rows.length ? `, of which these are the first ${shown.rows.length}` : ""}.`));
  }

  async function onsubmit(event) {
    event.preventDefault();
    start.disabled = true;
    try {
      const question = { ...questionFrom(form, shown.columns), labels: starter?.labels ?? [] };
      const chosen = { ...reading, sheet: shown.reading.sheet };
      await call("PUT", `/projects/${id}`, { upload, name, reading: chosen, questions: [question] });
      if (!signal.aborted) location.replace(`#/project/${id}`);
    } catch (error) {
      problem.textContent = error.message;
      start.disabled = false;
    }
  }

  const form = h("form.card", { onsubmit, onchange: showRows },
    h("h2", "What should be sorted?"), columns, kindChoices({ multi_label: starter?.multi_label }), language, problem,
    h("div.buttons", start, h("a.button.large", { href: "#/" }, "Cancel")));
  if (signal.aborted) return;
  draw(rows, h("p.hint", "Reading the file…"));
  draw(screen, h("div.page",
    h("h1", own(name)),
    earlier && h("p.note", "You have worked on this file before. ",
      h("a", { href: `#/project/${earlier.id}` }, "Go on with “", own(earlier.name), "”"), ", or start afresh below."),
    h("section.card", h("h2", "Does this look right?"), choices, rows),
    form));
  await read();
}

/** Only those that the file's format has. If it could not be read at all, any might help. */
function readingChoices(shown, reading, read) {
  const found = shown?.reading ?? {};
  function choice(words, name, options) {
    const onchange = ({ target: { value } }) => {
      reading[name] = value === "" ? null : name === "header_row" ? Number(value) : value;
      if (name === "sheet") reading.header_row = null;
      read();
    };
    const spelt = (value) => String(value).replace("_", "-").replace(/-sig$/, "");
    const automatic = reading[name] === null && options.find(([value]) => spelt(value) === spelt(found[name]));
    const first = ["", automatic ? `Automatic: ${automatic[1]}` : "Automatic"];
    return field(words, select({ onchange, "data-key": name }, [first, ...options], reading[name]));
  }
  return [
    shown?.sheets.length > 1 && choice("Sheet", "sheet", shown.sheets.map((sheet) => [sheet, sheet])),
    found.header_row !== null && choice("Header row", "header_row", HEADER_ROWS),
    found.encoding !== null && choice("Encoding", "encoding", ENCODINGS),
  ];
}
