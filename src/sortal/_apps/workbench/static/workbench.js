// The workbench's page. Users' text only ever goes into text nodes and input values.

const PAGE = 30;
const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

let state = { file: null };
let list = { rows: [], more: false };
let view = { view: "review", label: "", shown: PAGE };
let active = null; // the row that the keyboard acts on
let undo = [];
let pending = 0;
let line = Promise.resolve();

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Talking to the server

async function call(method, path, body) {
  const headers = {};
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`/workbench/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer, so that was not saved. Is sortal serve running?");
  });
  $("sign-in").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(sessionStorage.token ? "That token is wrong." : "");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? "The server failed.");
  return response;
}

const get = async (path) => (await call("GET", path)).json();

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

// Actions run in the order given. The page is refreshed once the last of them is done.
function act(message, work) {
  pending += 1;
  showError("");
  line = line.then(async () => {
    $("busy").textContent = message;
    $("busy").hidden = false;
    const timer = setInterval(showProgress, 700);
    await work().catch((error) => showError(error.message));
    if (pending === 1) await refresh().catch((error) => showError(error.message));
    clearInterval(timer);
    pending -= 1;
    $("busy").hidden = pending === 0;
  });
}

async function showProgress() {
  const { done, total } = await get("progress").catch(() => ({}));
  if (done < total) $("busy").textContent = `Reading texts: ${number(done)} of ${number(total)}`;
}

async function refresh() {
  $("empty").hidden = Boolean(state.file);
  try {
    state = await get("state");
  } finally {
    $("empty").hidden = Boolean(state.file) || !$("sign-in").hidden;
  }
  if (view.view === "label" && !state.keys?.includes(view.label)) view.view = "review";
  const fresh = isSorted() ? await get(`rows?${new URLSearchParams(view)}`) : { rows: [] };
  if (pending > 1) return; // newer actions are waiting, and this is out of date already
  // The row under the user's eyes stays as it is, so that a key never lands on another.
  const kept = view.view === "review" && isSorted() && active;
  if (kept) fresh.rows = [active, ...fresh.rows.filter((row) => row.row !== active.row)];
  list = fresh;
  active = list.rows.find((row) => row.row === active?.row) ?? list.rows[0] ?? null;
  render();
}

// Actions

const isSorted = () => Boolean(state.file && state.labels.length && !state.problem);

// `change` gets the settings as the server has them by then, so that quick edits add up.
function edit(change, message = "Sorting…") {
  act(message, async () => {
    const { file, column, several } = state;
    const labels = state.labels.map(({ formerly, ...label }, was) => ({ ...label, was }));
    const settings = { file, column, several, labels };
    await change(settings);
    await call("PUT", "settings", settings);
    state = { ...state, ...settings, labels: settings.labels.map(({ was, ...label }) => label) };
    active = null;
    undo = [];
  });
}

function openFile(file) {
  if (!file) return;
  act("Opening the file…", async () => {
    await call("PUT", `file?${new URLSearchParams({ name: file.name })}`, file);
    [active, undo, view] = [null, [], { view: "review", label: "", shown: PAGE }];
  });
}

function save(row, labels) {
  const body = { file: state.file, row: row.row, labels };
  act("Learning…", () => call("PUT", "correction", body));
}

function correct(labels) {
  const row = active;
  if (!row || (!state.several && labels.length !== 1)) return;
  undo.push({ ...row });
  const at = list.rows.indexOf(row);
  Object.assign(row, { labels, corrected: true });
  if (view.view === "review") list.rows.splice(at, 1);
  active = list.rows[view.view === "review" ? at : at + 1] ?? list.rows.at(-1) ?? null;
  save(row, labels);
  renderRows(true);
}

function takeBack() {
  const row = undo.pop() ?? (active?.corrected && { ...active, corrected: false });
  if (!row) return;
  active = row;
  save(row, row.corrected ? row.labels : null);
}

function choose(key) {
  if (!state.several) return correct([key]);
  const had = active.labels.includes(key);
  active.labels = had ? active.labels.filter((each) => each !== key) : [...active.labels, key];
  renderRows(true);
}

function move(step) {
  active = list.rows[list.rows.indexOf(active) + step] ?? active;
  renderRows(true);
}

function show(next) {
  view = { label: "", shown: PAGE, ...next };
  act("Loading…", async () => { active = null; });
  $("rows").focus({ preventScroll: true });
}

function download(what) {
  act("Preparing the download…", async () => {
    const response = await call("GET", `download/${what}`);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

// Drawing

function render() {
  $("bench").hidden = !state.file;
  for (const button of document.querySelectorAll("[data-download]")) button.disabled = !isSorted();
  if (!state.file) return;
  $("file-name").textContent = `${state.name} · ${number(state.size)} rows`;
  $("column").replaceChildren(...state.columns.map((name) => new Option(name, name)));
  $("column").value = state.column;
  $("mode").value = state.several ? "several" : "one";
  $("suggest").textContent = state.labels.length ? "Suggest what these miss" : "Suggest labels from the texts";
  $("notices").replaceChildren(...state.notices.map((text) => element("li", {}, text)));
  renderLabels();
  renderTabs();
  renderRows(false);
}

// The items are kept and filled in again, so that typing in one is not interrupted.
function renderLabels() {
  const items = $("labels").children;
  while (items.length > state.labels.length) items[items.length - 1].remove();
  while (items.length < state.labels.length) $("labels").append(labelItem(items.length));
  state.labels.forEach((label, at) => {
    const [name, count, , keywords, bar] = items[at].children;
    for (const [input, value] of [[name, label.name], [keywords, (label.keywords ?? []).join(", ")]]) {
      if (!input.dataset.typing) input.value = value;
    }
    count.textContent = isSorted() ? number(state.counts[at]) : "";
    bar.firstChild.style.width = `${(100 * state.counts[at]) / Math.max(1, ...state.counts)}%`;
  });
}

function labelItem(at) {
  const field = (className, placeholder, read) => {
    const input = element("input", { className, placeholder, ariaLabel: placeholder });
    input.oninput = () => { input.dataset.typing = "yes"; };
    input.onchange = () => {
      const value = read(input.value);
      delete input.dataset.typing;
      edit((settings) => { settings.labels[at][className] = value; });
    };
    return input;
  };
  const browse = () => show({ view: "label", label: state.keys[at] });
  const remove = () => edit((settings) => settings.labels.splice(at, 1));
  return element("li", {},
    field("name", "Name", (text) => text.trim()),
    element("button", { className: "count", title: "Show these rows", onclick: browse }),
    element("button", { className: "remove", ariaLabel: "Remove", onclick: remove }, "×"),
    field("keywords", "Keywords, with commas", (text) => text.split(",").map((x) => x.trim()).filter(Boolean)),
    element("span", { className: "bar" }, element("span", { className: "fill" })));
}

function renderTabs() {
  const tabs = { review: "Most useful to check", all: "All rows", corrected: `Checked (${number(state.corrected)})` };
  if (view.view === "label") tabs.label = view.label;
  $("tabs").hidden = !isSorted();
  $("tabs").replaceChildren(...Object.entries(tabs).map(([name, title]) => element("button", {
    role: "tab", ariaSelected: String(name === view.view), onclick: () => show({ view: name, label: view.label }),
  }, title)));
}

function hint() {
  const key = (name) => element("kbd", {}, name);
  if (state.labels.length === 1 && state.problem) return ["Add a second label, or choose any number of tags."];
  if (!isSorted()) return [state.problem ?? "Add your labels, or take suggested ones. These are the first texts."];
  if (!list.rows.length) return [view.view === "review" ? "Every row has been checked." : "There are no such rows."];
  return [key("Enter"), " confirms · ", key("1"), "–", key("9"), state.several ? " add or remove a tag · " : " correct · ",
    key("↑"), " ", key("↓"), " move · ", key("U"), " undoes. Each one teaches the model."];
}

function renderRows(follow) {
  const hadFocus = $("rows").contains(document.activeElement);
  const plain = (text) => element("li", {}, element("span", { className: "text" }, text));
  $("hint").replaceChildren(...hint());
  $("rows").replaceChildren(...(isSorted() ? list.rows.map(rowItem) : state.sample.map(plain)));
  $("more").hidden = !list.more || view.shown + PAGE > 1000;
  if (hadFocus) $("rows").focus({ preventScroll: true });
  if (follow) $("rows").querySelector(".active")?.scrollIntoView({ block: "nearest" });
}

function rowItem(row) {
  const tags = row.labels.map((key) => element("span", { className: "tag" }, key));
  const sure = row.corrected ? "✓" : tags.length ? row.confidence?.toFixed(2) : "no label";
  const onclick = row === active ? null : () => { active = row; renderRows(false); };
  return element("li", { className: row === active ? "active" : "", onclick },
    element("span", { className: "text" }, row.text || "(no text)"),
    element("span", { className: "given" }, tags, sure && element("span", { className: "muted" }, sure)),
    row === active && choices(row));
}

function choices(row) {
  const buttons = row.choices.map((key, at) => element("button", {
    ariaPressed: String(row.labels.includes(key)), onclick: () => choose(key),
  }, element("kbd", {}, String(at + 1)), key));
  const rest = state.keys.filter((key) => !row.choices.includes(key));
  const select = element("select", { ariaLabel: "Another label", onchange: () => choose(select.value) },
    new Option("Another label…", ""), rest.map((key) => new Option(key, key)));
  const confirm = element("button", { className: "primary", onclick: () => correct(row.labels) }, "Confirm");
  return element("div", { className: "choices" }, buttons, rest.length && select, confirm);
}

// Wiring

document.onkeydown = (event) => {
  const { key, target } = event;
  if (key === "Escape") $("rows").focus();
  if (target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key.toLowerCase() === "u") takeBack();
  else if (!active) return;
  else if (key === "Enter" && !target.matches("button, a")) correct(active.labels);
  else if (key === "ArrowDown" || key === "j") move(1);
  else if (key === "ArrowUp" || key === "k") move(-1);
  else if (/^[1-9]$/.test(key) && active.choices[key - 1]) choose(active.choices[key - 1]);
  else return;
  event.preventDefault();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
};
for (const button of document.querySelectorAll("[data-open]")) button.onclick = () => $("file").click();
for (const button of document.querySelectorAll("[data-download]")) button.onclick = () => download(button.dataset.download);
$("file").onchange = () => {
  openFile($("file").files[0]);
  $("file").value = "";
};
$("column").onchange = ({ target: { value } }) => edit((settings) => { settings.column = value; });
$("mode").onchange = ({ target: { value } }) => edit((settings) => { settings.several = value === "several"; });
$("more").onclick = () => act("Loading…", async () => { view.shown += PAGE; });
$("add").onsubmit = (event) => {
  event.preventDefault();
  const name = $("new-label").value.trim();
  $("new-label").value = "";
  if (name) edit((settings) => settings.labels.push({ name }));
};
$("suggest").onclick = () => edit(async (settings) => {
  const { labels } = await (await call("POST", "suggestions")).json();
  if (!labels.length) throw new Error("Your labels cover every group of texts that was found.");
  settings.labels.push(...labels);
}, "Looking for topics…");
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value;
  act("Loading…", async () => {});
};
window.onbeforeunload = (event) => { if (pending > 1) event.preventDefault(); };
act("Loading…", async () => {});
