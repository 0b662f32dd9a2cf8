// The Download step, and the list of downloads that the Report step uses too.

import { button, draw, h, own } from "./dom.js";
import { outbox } from "./outbox.js";
import { sleep } from "./pauses.js";
import { whenSorted } from "./server.js";

const SAVING_PAUSE = 100; // milliseconds
const HOLDS_ITS_RECORD = /\.(xls[xmb]?|ods|parquet)$/i;

export function showDownloads(place, session, signal) {
  const list = h("ul.plain.downloads");
  function offers() {
    const { files } = session.state;
    const question = session.question.id;
    const ofFile = ({ id, file_name }) => [
      {
        title: files.length > 1 ? `${file_name}, sorted` : "Your file, sorted",
        kind: "results",
        choices: () => ({ file: id }),
        about:
          "Every row and column as it came, with the labels, the confidence and who decided each row.",
      },
      !HOLDS_ITS_RECORD.test(file_name) && {
        title: files.length > 1 ? `Record of ${file_name}` : "Its record",
        kind: "record",
        choices: () => ({ file: id }),
        about: "How it was sorted. Keep it beside the file, for sortal report and sortal compare.",
      },
    ];
    return [
      ...files.flatMap(ofFile).filter(Boolean),
      {
        title: "Audit",
        kind: "audit",
        choices: () => ({ question }),
        about:
          "The random rows that you labelled for this question, beside what Sortal had said. The command takes it as --audit.",
      },
      {
        title: "Model",
        kind: "model",
        about:
          "All that Sortal has learned here. A colleague can run it on new files with sortal predict.",
      },
      {
        title: "Questions file",
        kind: "questions",
        about: "Every question and its labels, for sortal run.",
      },
      {
        title: "Labels file",
        kind: "labels",
        choices: () => ({ question }),
        about: "This question’s labels, to load into another project.",
      },
    ];
  }
  place.append(h("section.card", h("h2", "Download"), list));
  listDownloads(list, session, offers, signal);
}

/** Each of the `offers()` has a `title`, words `about` it, a `kind`, and perhaps a function that gives its `choices`. */
export function listDownloads(list, session, offers, signal) {
  const standing = new Map();

  /** Returns whether the user is still on this step. */
  function tell(title, now) {
    standing.set(title, now);
    if (!signal.aborted) show();
    return !signal.aborted;
  }

  async function download({ title, kind, choices }) {
    if (standing.get(title)?.isBusy) return;
    const wait = (words) => tell(title, { words, isBusy: true });
    try {
      // What is downloaded has to hold every answer that the page shows.
      while (outbox.waiting.some(({ project }) => project === session.project)) {
        if (!wait("Waiting for your changes to be saved…")) return;
        await sleep(SAVING_PAUSE);
      }
      if (!wait("Preparing…")) return;
      const path = `/projects/${session.project}/downloads/${kind}`;
      const response = await whenSorted(path, wait, choices?.() ?? {});
      if (!response) return;
      const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      tell(title, {
        words: `Downloaded ${name}`,
        notice: decodeURIComponent(response.headers.get("Sortal-Notice") ?? ""),
      });
    } catch (error) {
      tell(title, { words: error.message, isBad: true });
    }
  }

  function line(offer, at) {
    const { words, isBad, notice } = standing.get(offer.title) ?? {};
    return h(
      "li",
      { "data-key": offer.title },
      h(
        "div.grow",
        h("h3", own(offer.title)),
        h("p.hint", offer.about),
        h(
          "div",
          { role: "status" },
          words && h("p", { class: isBad ? "problem" : "good" }, words),
          notice && h("p.note.warning", notice),
        ),
      ),
      button(at ? "" : ".primary", "Download", () => download(offer), {
        "aria-label": `Download: ${offer.title}`,
      }),
    );
  }

  const show = () => draw(list, offers().map(line));
  session.on("state", show, signal);
  show();
}
