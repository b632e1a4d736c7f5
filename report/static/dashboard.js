
// An element with `data-live` is fetched again from that address, and replaced if it has changed.
const REFRESH_MS = 1500;

async function refresh(part) {
  const response = await fetch(new URL(part.dataset.live, location.origin));
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(part.id);
  if (!fresh || fresh.isEqualNode(part) || !getSelection().isCollapsed) return;
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function keepFresh() {
  const parts = document.hidden ? [] : [...document.querySelectorAll("[data-live]")];
  const results = await Promise.allSettled(parts.map(refresh));
  document.getElementById("lost").hidden = results.every(({ status }) => status === "fulfilled");
  setTimeout(keepFresh, REFRESH_MS);
}

setTimeout(keepFresh, REFRESH_MS);
