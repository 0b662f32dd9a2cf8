// This tab's name, by which the server knows whose work Ctrl+Z undoes.
// It outlasts a reload. A duplicated tab copies sessionStorage, so the name is there only between pages.

import { newId } from "./server.js";

const KEY = "sortal.tab";

export const client = sessionStorage.getItem(KEY) ?? newId();

sessionStorage.removeItem(KEY);
addEventListener("pageshow", () => sessionStorage.removeItem(KEY));
addEventListener("pagehide", () => sessionStorage.setItem(KEY, client));
