// Where the page starts: it shows the screen that the address names.

import { button, draw, h } from "./dom.js";
import { showHome } from "./home.js";
import { makeRoomForMessages } from "./messages.js";
import { sendAll } from "./outbox.js";
import { showPreview } from "./preview.js";
import { showProject } from "./project.js";
import { watchSaving } from "./status.js";

const screen = document.getElementById("screen");
let leaving = new AbortController();
let current = null;

async function route() {
  const [kind, ...parts] = location.hash.slice(2).split("/");
  if (kind === "project" && current?.project === parts[0]) {
    return current.go(Number(parts[1]), parts[2]);
  }
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  for (const id of ["screen", "heading", "tools"]) document.getElementById(id).replaceChildren();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Sortal";
  current = null;
  screen.focus();
  try {
    if (kind === "project") {
      current = showProject(screen, parts[0], Number(parts[1]), parts[2], signal);
    } else if (kind === "open") {
      await showPreview(screen, parts[0], decodeURIComponent(parts[1]), parts[2], signal);
    } else await showHome(screen, signal);
  } catch (error) {
    if (signal.aborted) return;
    draw(
      screen,
      h(
        "div.page",
        h("h1", "This page cannot be shown"),
        h("p", error.message),
        button("", "Try again", route),
      ),
    );
  }
}

// The second click of a double click would land on whatever has moved under the pointer.
addEventListener(
  "click",
  (event) => {
    const isControl = event.target.closest("button, .row") && !event.target.matches("input");
    if (event.detail < 2 || !isControl) return;
    event.stopPropagation();
    event.preventDefault();
  },
  { capture: true },
);

addEventListener("hashchange", route);
makeRoomForMessages();
watchSaving();
sendAll();
route();
