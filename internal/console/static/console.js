// The console works without this file. It adds live refresh, the editor's
// preview, selecting all rows, and keyboard shortcuts.

/** @param {string} selector @returns {HTMLElement[]} */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @param {Response} response @returns {Promise<Document>} */
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/** @param {Node} node @returns {string} What a node must share with another to stand for it. */
const identity = (node) => node.nodeName + (node instanceof Element ? ` ${node.getAttribute("data-key")}` : "");

/**
 * Makes a node like a fresh one by changing it in place, so that focus, ticks,
 * scroll positions and selected text outlive a refresh.
 * @param {Node} node
 * @param {Node} fresh
 */
function morph(node, fresh) {
  if (node instanceof Text && fresh instanceof Text) {
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.length));
    else if (!selected(node)) node.data = fresh.data;
    return;
  }
  if (!(node instanceof Element && fresh instanceof Element) || node.isEqualNode(fresh)) return;
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of node.childNodes) spare.set(identity(child), [...(spare.get(identity(child)) ?? []), child]);
  const children = [...fresh.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  const focus = document.activeElement;
  let at = node.firstChild;
  for (const child of children) {
    if (child === at) at = at.nextSibling;
    else node.insertBefore(child, at);
  }
  // An element that has been moved loses focus.
  if (focus instanceof HTMLElement && focus !== document.activeElement) focus.focus({ preventScroll: true });
}

/** @param {Node} node @returns {boolean} */
function selected(node) {
  const selection = getSelection();
  return !!selection && !selection.isCollapsed && selection.containsNode(node, true);
}

/** Refreshes the page's live part for as long as the tab is shown. @param {HTMLElement} live */
async function keepFresh(live) {
  const pause = 2000;
  for (let wait = pause; ; ) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const began = performance.now();
    const fresh = await fetch(location.href, { headers: { "Belfry-Refresh": "1" }, redirect: "manual", signal: AbortSignal.timeout(30_000) })
      .then(async (response) => {
        if (response.type === "opaqueredirect") location.reload(); // the session has ended
        return (await parse(response)).getElementById("live");
      })
      .catch(() => null);
    // A page that is costly to make is asked for less often.
    wait = Math.min(Math.max(pause, 10 * (performance.now() - began)), 30_000);
    document.getElementById("offline").hidden = !!fresh;
    if (fresh) followingLog(() => morph(live, fresh));
    countPicked();
  }
}

/** Makes a change, and keeps the log at its end if it was there. @param {() => void} change */
function followingLog(change) {
  const log = document.getElementById("log");
  const atEnd = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  change();
  if (atEnd) scrollLogToEnd();
}

function scrollLogToEnd() {
  const log = document.getElementById("log");
  log?.scrollTo(0, log.scrollHeight);
}

/** Shows the server's reading of the form as it is typed. @param {HTMLFormElement} form */
function preview(form) {
  let latest = new AbortController();
  form.addEventListener("input", () => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    setTimeout(async () => {
      const body = new URLSearchParams([...new FormData(form)]);
      const fresh = await fetch(form.dataset.preview, { method: "POST", body, signal }).then(parse).catch(() => null);
      if (signal.aborted) return;
      document.getElementById("offline").hidden = !!fresh?.getElementById("forecast");
      for (const part of all("[data-previewed]")) morph(part, fresh?.getElementById(part.id) ?? part);
      markInvalid();
    }, 150);
  });
  markInvalid();
  (all("[aria-invalid=true]")[0] ?? all("#id-input:not([readonly])")[0])?.focus();
}

function markInvalid() {
  for (const field of all(".field")) {
    field.querySelector("[name]").ariaInvalid = String(field.querySelector(".error").textContent !== "");
  }
}

function countPicked() {
  const [every] = all("#pick-all");
  if (!(every instanceof HTMLInputElement)) return;
  const picked = all("[name=pick]:checked").length;
  every.checked = picked > 0 && picked === all("[name=pick]").length;
  every.indeterminate = picked > 0 && !every.checked;
  document.getElementById("picked").textContent = String(picked);
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.id === "pick-all") {
    for (const box of all("[name=pick]")) box.checked = target.checked;
  }
  countPicked();
});

let prefix = "";
document.addEventListener("keydown", (event) => {
  const focus = document.activeElement;
  if (event.ctrlKey || event.metaKey || event.altKey || focus.matches("input:not([type=checkbox]), textarea, select, dialog *")) return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const row = focus.closest("tr");
  const target = all("[data-shortcut]").find((element) => element.dataset.shortcut === keys);
  if (target) {
    event.preventDefault();
    if (target instanceof HTMLInputElement) target.select();
    else target.click();
  } else if (keys === "j" || keys === "k") {
    const links = all("a.row");
    links[links.findIndex((link) => row?.contains(link)) + (keys === "j" ? 1 : -1)]?.focus();
  } else if (keys === "x") {
    row?.querySelector("[name=pick]")?.click();
  }
});

document.getElementById("help")?.addEventListener("click", () => document.querySelector("dialog").showModal());
// On a phone, rows of tabs scroll sideways.
for (const tab of all("nav [aria-current]")) tab.parentElement.scrollLeft = tab.offsetLeft - 100;
scrollLogToEnd();
countPicked();
all("#live").forEach(keepFresh);
all("#editor").forEach(preview);
