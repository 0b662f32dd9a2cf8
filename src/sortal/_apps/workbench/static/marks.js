// Marking, in a text as it was written, the passage and the words that earned each tag.

import { h } from "./dom.js";

// How strongly a character is marked.
const PASSAGE = 1;
const WORD = 2;
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// The model read the text with its spaces tidied, and finds a keyword in any of its forms.
const passagePattern = (passage) => passage.trim().split(/\s+/).map(escaped).join("\\s+");
const anyForm = (word) => `${escaped(word.replace(/(?<=...)(ing|ed|es|e|s|y)$/, ""))}\\p{L}{0,4}`;
const wordPattern = (words) =>
  `(?<!\\p{L})${words
    .trim()
    .split(/[\s_-]+/)
    .map(anyForm)
    .join("[\\s_-]+")}(?!\\p{L})`;

/** Text and elements which, joined, are exactly `text`. */
export function marked(text, reasons) {
  if (!reasons.length) return text;
  const levels = new Uint8Array(text.length);
  const mark = (pattern, level) => {
    for (const found of text.matchAll(new RegExp(pattern, "giu"))) {
      levels.fill(level, found.index, found.index + found[0].length);
    }
  };
  for (const { passage } of reasons) {
    if (passage.trim()) mark(passagePattern(passage.slice(0, 2000)), PASSAGE);
  }
  for (const word of reasons.flatMap(({ words }) => words)) mark(wordPattern(word), WORD);
  const parts = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (levels[end] === levels[start]) continue;
    const part = text.slice(start, end);
    parts.push(levels[start] ? h(levels[start] === WORD ? "mark.word" : "mark", part) : part);
    start = end;
  }
  return parts;
}
