// Numbers and times, in words.

export const number = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The items of a typed or pasted list. A list of several lines may have commas inside its items. */
export function items(text) {
  const separator = /[\n\t]/.test(text.trim()) ? /[\n\t]/ : /[,;](?![^()]*\))/;
  return text.split(separator).map((item) => item.replace(/^\s*([-*•]|\d+[.)])\s+/, "").trim()).filter(Boolean);
}
