// Numbers and times in words, and the words that a user types.

export const number = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A survey's code, such as Q1, is followed by its question. */
export function nameColumn({ titles }, column) {
  return titles && Object.hasOwn(titles, column)
    ? `${column}: ${titles[column]}`
    : column || "(no heading)";
}

const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** That of most of its words. A browser goes by the first, which may be a brand's name. */
export function direction(text) {
  const words = text.slice(0, 2000).match(/[\p{L}\p{M}]+/gu) ?? [];
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return rightToLeft > 0 && 2 * rightToLeft >= words.length ? "rtl" : "ltr";
}

/** A comma in brackets, or in a number such as 1,000, belongs to its item. */
export function splitAtCommas(text) {
  return text
    .split(/(?:;|(?<!\d),|,(?!\d{3}(?!\d)))(?![^()]*\))/)
    .map((item) => item.trim())
    .filter(Boolean);
}

const withoutBullet = (item) => item.replace(/^\s*([-*•]|\d+[.)])\s+/, "").trim();

/** Typed or pasted labels. In columns from a spreadsheet, the first is the name and the rest describe it. */
export function parseLabels(text) {
  let rows = text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => line.split("\t").map(withoutBullet).filter(Boolean));
  if (rows.length === 1) {
    const [cells] = rows;
    const isDescribed =
      cells.length === 2 && cells[1].split(" ").length > cells[0].split(" ").length + 1;
    if (!isDescribed) {
      rows = (cells.length > 1 ? cells : splitAtCommas(cells[0] ?? "")).map((name) => [name]);
    }
  }
  const hasHeader =
    rows.length > 1 && rows[0].length > 1 && /^(description|definition)s?$/i.test(rows[0].at(-1));
  if (hasHeader) rows.shift();
  const hasCodes = rows.every((cells) => cells.length > 1 && /^\d+$/.test(cells[0]));
  return rows
    .map((cells) => cells.slice(hasCodes ? 1 : 0))
    .filter((cells) => cells.length)
    .map(([name, ...rest]) => ({ name, description: rest.join(". ") }));
}
