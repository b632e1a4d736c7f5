
// An address is "#PAGE" or "#PAGE@SECTION". Every page but the first lies in a compressed bundle.
const main = document.querySelector("main");
const first = { path: main.dataset.page, nodes: [...main.childNodes], title: document.title };
const scrolls = new Map();
let shown = first.path;
let clicked = false;

async function unpack(path) {
  const bundle = document.querySelector(`[data-pages~="${CSS.escape(path)}"]`);
  if (!bundle) return null;
  const bytes = Uint8Array.from(atob(bundle.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[path];
}

async function visit() {
  const address = location.hash;
  const path = address.slice(1).split("@")[0];
  const html = path === shown ? null : await unpack(path);
  if (address !== location.hash) return;
  if (html) {
    main.innerHTML = html;
    document.title = `${main.querySelector("h1").textContent} · swarmdesk`;
    shown = path;
  } else if (path !== shown) {
    main.replaceChildren(...first.nodes);
    document.title = first.title;
    shown = first.path;
  }
  restoreFilters();
  const section = document.getElementById(address.slice(1));
  if (!clicked && scrolls.has(address)) scrollTo(0, scrolls.get(address));
  else if (section) section.scrollIntoView();
  else scrollTo(0, 0);
  if (!section) main.focus({ preventScroll: true });
  clicked = false;
}

history.scrollRestoration = "manual";
document.addEventListener("click", ({ target }) => {
  if (!target.closest("a")) return;
  scrolls.set(location.hash, scrollY);
  clicked = true;
});
addEventListener("hashchange", visit);
if (location.hash) visit();
