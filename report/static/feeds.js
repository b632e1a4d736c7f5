
// The dashboard sends the feeds' filters to its server. A report has none, so it hides posts here.
document.addEventListener("input", ({ target }) => {
  const form = target.closest(".sift");
  if (!form) return;
  const { market, platform, author, start, until } = Object.fromEntries(new FormData(form));
  const name = author.trim().replace(/^(@|u\/)/, "");
  let shown = 0;
  for (const feed of document.querySelectorAll(".feed")) {
    feed.hidden = Boolean(platform) && feed.dataset.platform !== platform;
    for (const post of feed.querySelectorAll(".post")) {
      const time = post.dataset.time.slice(0, 16);
      post.hidden =
        feed.hidden ||
        Boolean(market && post.dataset.market !== market) ||
        Boolean(name && post.dataset.author !== name) ||
        Boolean(start && time < start) ||
        Boolean(until && time > until);
      shown += !post.hidden;
    }
  }
  form.querySelector("output").value = `${shown.toLocaleString("en")} found`;
});
document.addEventListener("submit", (event) => event.preventDefault());
