// Keeps the page current by fetching it again, so that only the server draws anything.
async function refresh() {
  const main = document.querySelector("main");
  const offline = document.getElementById("offline");
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    // Someone who is copying a key, or moving through the links by keyboard, keeps their place.
    const inUse = !getSelection().isCollapsed || main.querySelector(":focus-visible");
    if (!inUse && !fresh.isEqualNode(main)) main.replaceWith(fresh);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, document.querySelector(".progress") ? 1000 : 2000);
}

setTimeout(follow, 1000);
