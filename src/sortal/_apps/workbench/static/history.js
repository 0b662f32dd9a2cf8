// Everything that has been done to a project, each with its Undo.

import { openDialog } from "./dialog.js";
import { button, draw, h } from "./dom.js";
import { call } from "./server.js";
import { client } from "./tab.js";
import { when } from "./words.js";

export function showHistory(session) {
  const list = h("ol.plain.history");
  const rest = h("p");
  const actions = [];
  const dialog = openDialog({ title: "History", body: [list, rest] });

  const line = ({ id, summary, time, undone, client: sender }) =>
    h(
      "li",
      { "data-key": id },
      h(
        "span.grow",
        h(undone ? "s" : "span", summary),
        h("span.hint", when(time), sender === client && " · this window", undone && " · undone"),
      ),
      !undone &&
        button(
          ".small",
          "Undo",
          () => dialog.attempt(() => session.openForm()({ do: "undo", action: id })),
          { "aria-label": `Undo: ${summary}` },
        ),
    );

  async function more() {
    const before = actions.length ? `?before=${actions.at(-1).revision}` : "";
    try {
      const found = await call("GET", `/projects/${session.project}/actions${before}`);
      actions.push(...found.actions.filter(({ id }) => !actions.some((known) => known.id === id)));
      draw(list, actions.map(line));
      draw(
        rest,
        found.more
          ? button(".small", "Earlier", more)
          : !actions.length && "Nothing has been changed yet.",
      );
    } catch (error) {
      draw(rest, error.message);
    }
  }
  more();
}
