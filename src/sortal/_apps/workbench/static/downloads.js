// The Download step, and the list of downloads that the Report step uses too.

import { button, draw, h, own } from "./dom.js";
import { outbox } from "./outbox.js";
import { whenSorted } from "./server.js";

const SAVING_PAUSE = 100; // milliseconds

export function showDownloads(place, session, signal) {
  const list = h("ul.plain.downloads");
  function offers() {
    const { files } = session.state;
    const sorted = ({ id, file_name }) => ({
      title: files.length > 1 ? `${file_name}, sorted` : "Your file, sorted",
      about: "Every row and column as it came, with the labels, the confidence and who decided each row.",
      path: () => `results?file=${id}`,
    });
    return [
      ...files.map(sorted),
      { title: "Audit", path: () => "audit", about: "The random rows that you labelled, beside what Sortal had said. The command takes it as --audit." },
      { title: "Model", path: () => "model", about: "All that Sortal has learned here. A colleague can run it on new files with sortal predict." },
      { title: "Questions file", path: () => "questions", about: "Every question and its labels, for sortal run." },
      { title: "Labels file", path: () => `labels?question=${session.question.id}`, about: "This question’s labels, to load into another project." },
    ];
  }
  place.append(h("section.card", h("h2", "Download"), list));
  listDownloads(list, session, offers, signal);
}

/** Each of the `offers()` has a `title`, words `about` it, and a function that gives its `path`. */
export function listDownloads(list, session, offers, signal) {
  const standing = new Map();

  function tell(title, now) {
    standing.set(title, now);
    if (!signal.aborted) show();
    return !signal.aborted;
  }

  async function download({ title, path }) {
    if (standing.get(title)?.isBusy) return;
    const wait = (words) => tell(title, { words, isBusy: true });
    try {
      // What is downloaded has to hold every answer that the page shows.
      while (outbox.waiting.some(({ project }) => project === session.project) && wait("Waiting for your changes to be saved…")) {
        await new Promise((resolve) => setTimeout(resolve, SAVING_PAUSE));
      }
      const response = wait("Preparing…") && (await whenSorted(`/projects/${session.project}/downloads/${path()}`, wait));
      if (!response) return;
      const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      tell(title, { words: `Downloaded ${name}`, notice: decodeURIComponent(response.headers.get("Sortal-Notice") ?? "") });
    } catch (error) {
      tell(title, { words: error.message, isBad: true });
    }
  }

  function line(offer, at) {
    const { words, isBad, notice } = standing.get(offer.title) ?? {};
    return h("li", { "data-key": offer.title },
      h("div.grow", h("h3", own(offer.title)), h("p.hint", offer.about),
        h("div", { role: "status" }, words && h("p", { class: isBad ? "problem" : "good" }, words), notice && h("p.note.warning", notice))),
      button(at ? "" : ".primary", "Download", () => download(offer), { "aria-label": `Download: ${offer.title}` }));
  }

  const show = () => draw(list, offers().map(line));
  session.on("state", show, signal);
  show();
}
