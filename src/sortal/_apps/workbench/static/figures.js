// Keeping a table of figures in step with the project. They wait for the sorting to catch up.

import { h } from "./dom.js";
import { whenSorted } from "./server.js";

/** `show` gets {figures}, {waiting} or {problem}. Returns a function that asks again at once. */
export function followFigures(session, path, show, signal) {
  let latest = 0;
  let revision = null;

  async function load() {
    const mine = ++latest;
    const showIfWanted = (what) => {
      const isWanted = mine === latest && !signal.aborted;
      if (isWanted) show(what);
      return isWanted;
    };
    revision = session.state.revision;
    showIfWanted({ waiting: "Counting…" });
    try {
      const response = await whenSorted(session.path + path(), (waiting) =>
        showIfWanted({ waiting }),
      );
      if (response) showIfWanted({ figures: await response.json() });
    } catch (error) {
      if (!error.status) revision = null; // so that it is asked for again once the server is back
      showIfWanted({ problem: error.message });
    }
  }

  session.on("state", (state) => state.revision !== revision && load(), signal);
  load();
  return load;
}

export const standIn = ({ waiting, problem }) =>
  h("p", { class: problem ? "note warning" : "hint", role: "status" }, problem ?? waiting);
