// The home page: open a file, or go on with a project.

import { openDialog } from "./dialog.js";
import { bar, button, chooseFile, draw, field, h, own, tick } from "./dom.js";
import { alert, toast } from "./messages.js";
import { listen, send } from "./outbox.js";
import { sleep } from "./pauses.js";
import { preferFileOrder } from "./review.js";
import { call, newId, upload } from "./server.js";
import { formSaver } from "./session.js";
import { setReachable } from "./status.js";
import { counted, number, when } from "./words.js";

const PAUSE = 3000; // milliseconds between looks at the workspace

export async function showHome(screen, signal) {
  const exampleId = newId();
  let listing = { projects: [], notices: [] };
  let busy = "";

  async function load() {
    const found = await call("GET", "/projects").catch((error) => error);
    if (signal.aborted) return;
    setReachable(found.status !== 0);
    if (!(found instanceof Error)) listing = found;
    else if (found.status) listing = { projects: [], notices: [found.message] };
    show();
  }

  async function start(words, work) {
    if (busy) return;
    busy = words;
    show();
    try {
      const address = await work();
      if (!signal.aborted) location.hash = address;
    } catch (error) {
      alert(error.message);
      busy = "";
      show();
    }
  }

  const open = (file) => start(`Reading ${file.name}…`, async () => `#/open/${await upload(file)}`);
  const tryExample = () =>
    start("Opening the example…", async () => {
      await call("PUT", `/examples/${exampleId}`);
      preferFileOrder(exampleId);
      return `#/project/${exampleId}`;
    });

  function show() {
    if (signal.aborted) return;
    const kept = listing.projects.filter((each) => !each.removed);
    const deleted = listing.projects.filter((each) => each.removed);
    draw(
      screen,
      h(
        "div.page",
        h(
          "section.welcome",
          h("h1", "Sort a file of texts into your own categories"),
          h(
            "p",
            "Tickets, reviews or survey answers. You name the labels, Sortal sorts every row, and it learns from each one that you check.",
          ),
          h(
            "div.buttons",
            button(".primary.large", "Open a file", () => chooseFile(open)),
            button(".large", "Try an example", tryExample),
          ),
          h(
            "p.hint",
            { role: "status" },
            busy || "Or drop a file here: Excel, CSV, JSON or plain text.",
          ),
        ),
        listing.notices.map((notice) => h("p.note.warning", notice)),
        kept.length > 0 && h("section", h("h2", "Your projects"), h("ul.projects", kept.map(card))),
        deleted.length > 0 &&
          h(
            "details.deleted",
            h("summary", `Deleted projects (${deleted.length})`),
            h(
              "ul.plain",
              deleted.map((project) => deletedLine(project, load)),
            ),
          ),
      ),
    );
  }

  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener(
    "drop",
    (event) => {
      event.preventDefault();
      if (event.dataTransfer.files.length) open(event.dataTransfer.files[0]);
    },
    { signal },
  );
  listen((item, reply) => reply && load(), signal);
  while (!signal.aborted) {
    await load();
    await sleep(PAUSE);
  }
}

const act = (project, what) =>
  send(project.id, project.revision, { do: what }, `${what} “${project.name}”`);

function card(project) {
  function remove() {
    act(project, "delete project");
    toast(`Deleted “${project.name}”.`, ["Undo", () => act(project, "restore project")]);
  }
  return h(
    "li.card",
    { "data-key": project.id },
    h(
      "div.about",
      h("h3", h("a", { href: `#/project/${project.id}` }, own(project.name))),
      h(
        "p.hint",
        own(project.files.map((file) => file.file_name).join(", ")),
        ` · ${counted(project.size, "row")}`,
      ),
      h("p.hint", `Last changed ${when(project.changed)}`),
    ),
    h(
      "ul.progress",
      project.questions.map((question) =>
        h(
          "li",
          h("span", own(question.name)),
          h(
            "span.hint",
            question.labels
              ? `${number(question.checked)} of ${number(project.size)} checked`
              : "No labels yet",
          ),
          bar(question.checked, project.size),
        ),
      ),
    ),
    h(
      "div.buttons",
      button(".small.quiet", "Rename", () => rename(project), {
        "aria-label": `Rename ${project.name}`,
      }),
      button(".small.quiet", "Delete", remove, { "aria-label": `Delete ${project.name}` }),
    ),
  );
}

function rename(project) {
  const save = formSaver(project.id, project.revision);
  const name = h("input", { value: project.name, dir: "auto" });
  openDialog({
    title: "Rename the project",
    body: field("Name", name),
    confirm: "Rename",
    submit: () => save({ do: "rename project", name: name.value }),
  });
  name.select();
}

function deletedLine(project, reload) {
  const erase = () =>
    openDialog({
      title: "Erase for good?",
      body: [
        h(
          "p",
          { tabindex: -1, autofocus: true },
          "This erases “",
          own(project.name),
          "”, its labels, your answers and Sortal’s copies of its files. It is the one thing that cannot be undone.",
        ),
        project.old_folders.length > 0 &&
          tick(
            { name: "old", checked: true },
            "Also erase the folder that an earlier Sortal kept, which has the same texts",
            project.old_folders.join(", "),
          ),
      ],
      confirm: "Erase",
      submit: (form) =>
        call(
          "DELETE",
          `/projects/${project.id}?with_old_folders=${Boolean(form.elements.old?.checked)}`,
        ).then(reload),
    });
  return h(
    "li",
    { "data-key": project.id },
    h("span.grow", own(project.name)),
    button(".small", "Restore", () => act(project, "restore project"), {
      "aria-label": `Restore ${project.name}`,
    }),
    button(".small.quiet", "Erase for good", erase, {
      "aria-label": `Erase for good: ${project.name}`,
    }),
  );
}
