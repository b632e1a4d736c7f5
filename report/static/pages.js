"use strict";

const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };

// Without case, accents, or kinds of dash and quotation mark.
function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\p{Cf}]/gu, "")
    .replace(/[øłđðıßæœþ]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/[‘’ʼ“”"]/g, "'");
}

function filterBoxes() {
  return [...document.querySelectorAll("[data-filtered] .filter input")];
}

// A filter box hides the items of its list that lack any of the words typed.
function filter(box) {
  const list = box.closest("[data-filtered]");
  const words = folded(box.value).split(/\s+/);
  let shown = 0;
  for (const item of list.querySelectorAll("tbody tr, .lesson")) {
    const text = folded(item.textContent);
    item.hidden = !words.every((word) => text.includes(word));
    shown += !item.hidden;
  }
  list.querySelector("output").value = box.value ? `${shown.toLocaleString("en")} found` : "";
}

// What was typed is kept with the page's entry in the history, for Back.
function restoreFilters() {
  filterBoxes().forEach((box, place) => {
    const typed = history.state?.filters?.[place] ?? "";
    if (box.value !== typed) box.value = typed;
    if (typed || box.closest("[data-filtered]").querySelector("[hidden]")) filter(box);
  });
}

document.addEventListener("input", ({ target }) => {
  if (!filterBoxes().includes(target)) return;
  filter(target);
  history.replaceState({ filters: filterBoxes().map((box) => box.value) }, "");
});
