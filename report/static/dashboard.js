
// Every page asks for itself again, and takes on what has changed. Until it can, it says so.
const REFRESH_MS = 1500;
const STALE_MS = 2 * REFRESH_MS + 1000;
const main = document.querySelector("main");
const stale = document.getElementById("stale");
let shown = main.innerHTML;
let asOf = Date.now();
let obstacle = "";

// Nodes that stay keep their focus, scrolling and typing.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !old.attributes) return old.replaceWith(fresh);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  olds.forEach((each, place) => (news[place] ? morph(each, news[place]) : each.remove()));
  for (const each of news.slice(olds.length)) old.append(each);
}

// Returns what keeps the page from being up to date, if anything does.
async function refresh() {
  const asked = new Date();
  const response = await fetch(location.origin + location.pathname + location.search, { cache: "no-cache" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main"); // a 404 has one too, which says what is gone
  if (!fresh) return `The service answers with error ${response.status}.`;
  if (fresh.innerHTML !== shown) {
    if (!getSelection().isCollapsed && !document.activeElement.matches("input")) {
      return "Updates wait while text is selected.";
    }
    const focused = document.activeElement.href;
    shown = fresh.innerHTML;
    morph(main, fresh);
    restoreFilters();
    document.title = page.title;
    if (focused && document.activeElement.href !== focused) {
      [...main.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
    }
  }
  asOf = asked.getTime();
  for (const time of document.querySelectorAll(".as-of")) time.textContent = asked.toISOString().slice(11, 19);
  return "";
}

async function keepFresh() {
  const began = Date.now();
  if (!document.hidden) obstacle = await refresh().catch(() => "The service is not answering.");
  sayIfStale();
  setTimeout(keepFresh, Math.max(REFRESH_MS, Date.now() - began)); // a costly page is asked for less often
}

function sayIfStale() {
  const cause = obstacle || "Newer figures are on their way.";
  if (stale.lastElementChild.textContent !== cause) stale.lastElementChild.textContent = cause;
  stale.hidden = !obstacle && Date.now() - asOf < STALE_MS;
}

restoreFilters();
keepFresh(); // at once, since Back shows a page as it was stored
setInterval(sayIfStale, 500);
