// Keeps the page current by fetching it again and changing only what differs, so that the server alone draws it, and
// a selection, the focus and the scroll positions hold.
const headers = { "X-Reconcile-Live": "1" };
const relativeTime = new Intl.RelativeTimeFormat("en");
const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

// version is the ETag of what is shown, and latest numbers the refreshes, so that a slow answer cannot undo a later one.
let version = "";
let latest = 0;
let pressedAt = 0;

function show(id, message, tone) {
  const note = document.getElementById(id);
  if (note.textContent !== message) note.textContent = message;
  note.className = `note ${tone}`;
  note.hidden = !message;
}

function wordTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const seconds = (Date.parse(time.dateTime) - Date.now()) / 1000;
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? units.at(-1);
    const text = relativeTime.format(Math.trunc(seconds / size), unit);
    time.title ||= time.textContent;
    if (time.firstChild.data !== text) time.firstChild.data = text;
  }
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

// causeOf says why a request has failed.
async function causeOf(response) {
  if (!response || [502, 503, 504].includes(response.status)) return "the daemon does not answer";
  if (response.status === 401) return "the token has changed, or the sign-in has ended. Reload the page to give it again";
  const text = await response.text();
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("application/json")) return JSON.parse(text).error;
  if (type.startsWith("text/plain")) return text.trim();
  return parse(text).getElementById("cause")?.textContent ?? `the server answered ${response.status}`;
}

function morph(fresh) {
  wordTimes(fresh);
  document.body.className = fresh.body.className;
  const parts = document.querySelector("[data-static]") ? ["top", "notices"] : ["top", "notices", "main"];
  for (const id of parts) {
    Idiomorph.morph(document.getElementById(id), fresh.getElementById(id), {
      callbacks: {
        beforeNodeMorphed: (node) => !node.matches?.("[data-keep], input, select"),
      },
    });
  }
}

async function refresh() {
  const mine = ++latest;
  // A page that is an error is not asked for again, since that could mean reading the databases.
  if (document.getElementById("cause")) return;
  // A page that is costly to draw names a cheaper one, for its notices.
  const address = new URL(document.querySelector("[data-static]")?.dataset.static || location.href, document.baseURI);
  address.username = address.password = "";
  let response;
  try {
    response = await fetch(address, { headers: { ...headers, "If-None-Match": version }, signal: AbortSignal.timeout(10000) });
    const fresh = response.ok && parse(await response.text());
    if (mine !== latest) return;
    if (!fresh && response.status !== 304) {
      return show("stale", `This page is out of date: ${await causeOf(response)}.`, "error");
    }
    if (fresh && !fresh.getElementById("notices")) {
      return show("stale", "This page is out of date: something else answers at its address. Reload it.", "error");
    }
    show("stale", "", "error");
    // What moves between a press and its release is not clicked.
    if (fresh && Date.now() - pressedAt > 3000) {
      version = response.headers.get("ETag") ?? "";
      morph(fresh);
    }
  } catch {
    if (mine === latest) show("stale", `This page is out of date: ${await causeOf()}.`, "error");
  } finally {
    wordTimes(document);
  }
}

async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, document.querySelector(".progress, .badge.queued") ? 1000 : 2000);
}

// act sends a form, and shows the answer.
async function act(form) {
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const body = new URLSearchParams(new FormData(form));
  const address = new URL(form.getAttribute("action"), document.baseURI);
  address.username = address.password = "";
  show("answer", "Working…", "running");
  const response = await fetch(address, { method: "POST", headers, body }).catch(() => undefined);
  if (!response?.ok) return show("answer", `That failed: ${await causeOf(response)}.`, "error");
  const { message } = await response.json();
  if (form.dataset.then) {
    sessionStorage.answer = message;
    return location.replace(form.dataset.then);
  }
  announce(message);
  await refresh();
}

function announce(message) {
  show("answer", message, "running");
  setTimeout(() => document.getElementById("answer").textContent === message && show("answer", "", ""), 8000);
}

function filter(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  const address = new URL(form.getAttribute("action"), document.baseURI);
  address.search = new URLSearchParams(given);
  history.replaceState(null, "", address);
  refresh();
}

// The sign-in link has the token in its fragment.
function signInByLink() {
  const form = document.getElementById("sign-in");
  if (!form || !location.hash) return;
  form.token.value = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  act(form);
}

addEventListener("submit", (event) => {
  event.preventDefault();
  event.target.matches("[data-filter]") ? filter(event.target) : act(event.target);
});
addEventListener("input", ({ target }) => target.form?.matches("[data-filter]") && filter(target.form));
addEventListener("pointerdown", () => (pressedAt = Date.now()));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (pressedAt = 0)));
addEventListener("hashchange", signInByLink);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

if (sessionStorage.answer) announce(sessionStorage.answer);
delete sessionStorage.answer;
wordTimes(document);
signInByLink();
setTimeout(follow, 1000);
