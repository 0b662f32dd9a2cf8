// Keeping figures that need the whole file sorted up to date.

import { whenSorted } from "./server.js";

/** `show` gets {figures}, {waiting} or {problem}. Returns a function that asks again at once. */
export function followFigures(session, path, show, signal) {
  let latest = 0, revision = null;

  async function load() {
    const mine = ++latest, isWanted = () => mine === latest && !signal.aborted;
    revision = session.state.revision;
    try {
      const response = await whenSorted(session.path + path(), (waiting) => isWanted() && (show({ waiting }), true));
      const figures = await response?.json();
      if (isWanted()) show({ figures });
    } catch (error) {
      if (!isWanted()) return;
      if (!error.status) revision = null; // so that it is asked for again once the server is back
      show({ problem: error.message });
    }
  }

  session.on("state", (state) => !signal.aborted && state.revision !== revision && load(), signal);
  load();
  return load;
}
