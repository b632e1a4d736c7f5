"use strict";

// A filter box hides the items of its list that lack any of the words typed.
document.addEventListener("input", ({ target }) => {
  const list = target.closest("[data-filtered]");
  if (!list) return;
  const words = target.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const item of list.querySelectorAll("tbody tr, .lesson")) {
    const text = item.textContent.toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
    shown += !item.hidden;
  }
  list.querySelector("output").value = target.value ? `${shown.toLocaleString("en")} found` : "";
});
