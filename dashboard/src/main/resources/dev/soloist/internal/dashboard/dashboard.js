// The server renders every page, in UTC. This script keeps a page fresh, shows its times in the
// viewer's zone, and opens confirmations in a dialog. Without it, all still works by links and forms.
"use strict";

const POLL_MILLIS = 2000;
const root = document.documentElement;
const byId = (id) => document.getElementById(id);

// Preferences. A browser may refuse storage, and then they last for one page.

const preferences = {};
try {
  Object.assign(preferences, JSON.parse(localStorage.getItem("soloist")));
} catch {}
if (preferences.theme) root.dataset.theme = preferences.theme;

function prefer(name, value) {
  preferences[name] = value;
  try {
    localStorage.setItem("soloist", JSON.stringify(preferences));
  } catch {}
}

// Times

const zone = () => (preferences.utc ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone);

function showTimes(within) {
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone: zone(), timeZoneName: "short", hourCycle: "h23", year: "numeric", month: "2-digit",
    day: "2-digit", hour: "2-digit", minute: "2-digit", second: "2-digit",
  });
  const forms = (instant) => {
    const p = Object.fromEntries(format.formatToParts(new Date(instant)).map((part) => [part.type, part.value]));
    const date = `${p.year}-${p.month}-${p.day}`;
    const minutes = `${p.hour}:${p.minute}`;
    const seconds = `${minutes}:${p.second}`;
    return { seconds, minutes, days: `${p.month}-${p.day} ${minutes}`, input: `${date}T${seconds}`, full: `${date} ${seconds} ${p.timeZoneName}` };
  };
  const each = (selector, action) => within.querySelectorAll(selector).forEach(action);
  each("[data-time]", (e) => (e.textContent = forms(e.dataset.time)[e.dataset.format ?? "full"]));
  each("[data-tip]", (e) => (e.title = forms(e.dataset.tip).full));
  each("[data-value]", (e) => (e.defaultValue = forms(e.dataset.value).input));
  each("[data-zone]", (e) => (e.textContent = zone()));
  each("[name=zone]", (e) => (e.value = zone()));
}

// Live updates

// Makes an element equal to a fresh copy, keeping each node that is in both. That keeps the focus,
// the selection, what was typed, and the browser's scroll anchor.
function patch(element, fresh) {
  for (const name of element.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  const unused = [...element.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((old) => old.nodeName === child.nodeName && old.id === child.id);
    return [index < 0 ? null : unused.splice(index, 1)[0], child];
  });
  unused.forEach((node) => node.remove());
  let next = element.firstChild;
  for (const [old, child] of pairs) {
    if (old && old === next) next = next.nextSibling;
    else element.insertBefore(old ?? child, next);
    if (!old || old.isEqualNode(child)) continue;
    if (old instanceof Element) patch(old, child);
    else old.nodeValue = child.nodeValue;
  }
}

// White space between keyed rows would pair up out of order, and so move the rows.
function tidy(page) {
  for (const parent of page.querySelectorAll("main, table, ul, .buttons, .filters")) {
    [...parent.childNodes].filter((node) => node instanceof Text && !node.data.trim()).forEach((node) => node.remove());
  }
  showTimes(page);
}

async function load(url, options) {
  const response = await fetch(new URL(url, location.href), {
    signal: AbortSignal.timeout(60_000),
    headers: { Accept: "text/html", "X-Requested-With": "XMLHttpRequest" },
    ...options,
  });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  tidy(page);
  const message = page.getElementById("message");
  const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
  const problem = message
    ? [...message.querySelectorAll("h1, p.text")].map((e) => e.textContent).join(". ")
    : plain ? text : "The dashboard did not take the request. You may have to reload and sign in again, or lack the permission.";
  return { response, page, problem };
}

let live = true;
let newestRefresh = 0;
let freshAt = new Date();

async function refresh() {
  const turn = ++newestRefresh;
  const { response, page, problem } = await load(location.href).catch(() => ({ problem: "The dashboard's server cannot be reached. This page keeps trying." }));
  if (turn !== newestRefresh) return;
  const fresh = page?.getElementById("page");
  const usable = fresh && (response.status < 500 || byId("message"));
  byId("outage").hidden = Boolean(usable);
  root.classList.toggle("stale", !usable);
  if (usable) {
    const focused = document.activeElement;
    patch(byId("page"), fresh);
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    document.title = page.title;
    freshAt = new Date();
  } else {
    const notice = `${problem} What you see is from ${freshAt.toLocaleTimeString("en-GB", { timeZone: zone() })}.`;
    if (byId("outage").textContent !== notice) byId("outage").textContent = notice;
  }
}

async function poll() {
  const selecting = !getSelection().isCollapsed;
  try {
    if (live && !document.hidden && !selecting && !byId("page").querySelector("#panel:not([data-waiting]), [data-final]")) await refresh();
  } finally {
    setTimeout(poll, POLL_MILLIS);
  }
}

function showInPlace(url) {
  history.replaceState(null, "", new URL(url, location.href));
  refresh();
}

// Confirmations

let toastTimer;
function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 3000 + 50 * message.length);
}

// Shows the next step of a confirmation, or else closes the dialog. It runs for a link and a form.
async function converse(url, form) {
  const dialog = byId("dialog");
  const options = form && { method: "POST", body: new URLSearchParams(new FormData(form)) };
  const before = dialog.open && dialog.firstChild;
  if (form) byId("confirm").disabled = true;
  const { response, page, problem } = await load(url, options).catch(() => ({ problem: "The dashboard's server did not answer. Check what happened before you try again." }));
  const panel = page?.getElementById("panel");
  if (panel) {
    if (before && (!dialog.open || dialog.firstChild !== before)) return;
    dialog.replaceChildren(panel);
    if (!dialog.open) dialog.showModal();
    if (!panel.contains(document.activeElement)) byId("dismiss").focus();
    if ("waiting" in panel.dataset) setTimeout(() => dialog.open && panel.isConnected && converse(response.url), 500);
    return;
  }
  dialog.close();
  const done = form && response?.ok && page.getElementById("page");
  if (done && new URL(response.url).pathname !== location.pathname) return location.assign(response.url);
  toast(done ? form.dataset.done : problem);
  await refresh();
  if (done && ["run", "rerun", "backfill"].includes(form.elements.do.value)) byId("requests")?.scrollIntoView({ block: "nearest" });
}

// Controls

function showSettings() {
  byId("live").textContent = live ? "Live" : "Frozen";
  byId("live").classList.toggle("on", live);
  byId("zone").textContent = preferences.utc ? "UTC" : "Local time";
}

const CONTROLS = {
  live() {
    live = !live;
    if (live) refresh();
  },
  zone() {
    prefer("utc", !preferences.utc);
    showTimes(document);
  },
  theme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    prefer("theme", (root.dataset.theme = dark ? "light" : "dark"));
  },
};

document.addEventListener("DOMContentLoaded", () => {
  tidy(document);
  showSettings();
  document.querySelector(".settings").hidden = false;
  for (const [id, control] of Object.entries(CONTROLS)) {
    byId(id).addEventListener("click", () => {
      control();
      showSettings();
    });
  }
  setTimeout(poll, POLL_MILLIS);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-dialog], a[data-in-place], dialog #dismiss");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // A confirmation that was opened as a page of its own stays one.
  if (link.closest("#page #panel")) return;
  event.preventDefault();
  if (link.id === "dismiss") byId("dialog").close();
  else if ("dialog" in link.dataset) converse(link.getAttribute("href"));
  else showInPlace(link.getAttribute("href"));
});

document.addEventListener("submit", (event) => {
  if (event.target.closest("dialog")) {
    event.preventDefault();
    converse("action", event.target);
  }
});

let searchTimer;
document.addEventListener("input", ({ target }) => {
  if (target.id !== "search") return;
  clearTimeout(searchTimer);
  const query = new URLSearchParams([...new FormData(target.form)].filter(([, value]) => value)).toString();
  searchTimer = setTimeout(() => showInPlace(location.pathname + (query && "?" + query)), 120);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && byId("search") && !event.target.closest("input, select, dialog")) {
    event.preventDefault();
    byId("search").focus();
  }
});
