// Going from page to page in place: search as you type, filters, and Back and Forward.
// At all times the content either belongs to the URL and the search box, or is marked as busy.

const PAUSE_MS = 80;
const READING_MS = 1000; // After so long without a key, a search has been read and gets its own entry in the history.
const RETRY_SECONDS = 5;
const REPLACED = ["main", "sections", "carried", "brand"];

const element = (id) => document.getElementById(id);
const form = element("search");
const box = form?.elements.q;
const here = () => location.pathname + location.search;

let shown = here();
let request, timer;
let typed = { text: box?.value, at: 0, hasEntry: false };
let waiting = []; // Those to be told when the content is no longer busy.

export const isBusy = () => element("main").ariaBusy === "true";
export const whenSettled = (then) => (isBusy() ? waiting.push(then) : then());

// Drops whatever was under way or planned.
function begin() {
  clearTimeout(timer);
  request?.abort();
  request = new AbortController();
  element("main").setAttribute("aria-busy", "true");
  return request.signal;
}

function settle() {
  element("main").removeAttribute("aria-busy");
  const seconds = document.querySelector("[data-retry]")?.dataset.retry;
  if (seconds) timer = setTimeout(() => visit(here(), { keepsPlace: true }), 1000 * seconds);
  for (const then of waiting.splice(0)) then();
}

// The page at `url`, with the URL that it was redirected to. It is null if something else answered, or nothing did.
async function fetchPage(url, signal) {
  try {
    const response = await fetch(url, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const { pathname, search } = new URL(response.url);
    return { page: page.getElementById("main") && page, url: pathname + search };
  } catch {
    return { page: null, url };
  }
}

// Shows the page at `url`, and leaves the search box alone. `entry` is the method of `history` that records it.
async function visit(wanted, { entry, keepsPlace = false, scroll = 0 }) {
  const signal = begin();
  const { page, url } = await fetchPage(wanted, signal);
  if (signal.aborted) return false;
  if (page && !page.getElementById("search")) return location.assign(url); // It asks for the token.
  if (entry && url !== here()) {
    rememberScroll();
    history[entry](null, "", url);
  }
  shown = page && url;
  page ? adopt(page, keepsPlace) : showUnreachable();
  element("announcement").textContent = document.querySelector("[data-announce]")?.textContent.trim() ?? "";
  if (!keepsPlace) scrollTo(0, scroll);
  settle();
  return true;
}

// Folds that were open stay so, and the control that had the focus keeps it.
function adopt(page, keepsPlace) {
  const keyed = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const open = [...document.querySelectorAll("details[open][data-key]")].map((fold) => fold.dataset.key);
  const focused = element("main").contains(document.activeElement) && document.activeElement;
  for (const id of REPLACED) element(id).replaceWith(page.getElementById(id));
  document.title = page.title;
  if (keepsPlace) for (const key of open) keyed(key)?.setAttribute("open", "");
  if (focused) (keyed(focused.dataset.key ?? "") ?? element("main")).focus({ preventScroll: true });
}

function showUnreachable() {
  const note = document.createElement("p");
  note.className = "message";
  note.textContent = `The server cannot be reached. This page tries again every ${RETRY_SECONDS} seconds.`;
  Object.assign(note.dataset, { retry: RETRY_SECONDS, announce: "" });
  element("main").replaceChildren(note);
}

function rememberScroll() {
  if (scrollY !== (history.state?.scroll ?? 0)) history.replaceState({ scroll: scrollY }, "");
}

function urlOf(form) {
  const query = String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
  return form.getAttribute("action") + (query && `?${query}`);
}

export async function search({ isFinished = false } = {}) {
  const [run, before] = [typed, here()];
  const isShown = await visit(urlOf(form), { entry: run.hasEntry ? "replaceState" : "pushState" });
  if (isShown) run.hasEntry = !isFinished && (run.hasEntry || here() !== before);
}

// Typing goes on with one search while it finishes a word, or while it is quick and keeps the first letter.
function continues(before, now, hasPaused) {
  if (now.startsWith(before)) return !hasPaused || !/\S\s|\s\S/.test(now.slice(before.length - 1, before.length + 1));
  return !hasPaused && now[0] === before[0];
}

function onInput() {
  const [text, at] = [box.value, performance.now()];
  typed = { text, at, hasEntry: typed.hasEntry && continues(typed.text, text, at - typed.at > READING_MS) };
  waiting = [];
  begin();
  timer = setTimeout(search, PAUSE_MS);
}

function filter(url) {
  box.value = new URL(url, location).searchParams.get("q") ?? "";
  typed = { text: box.value, at: 0, hasEntry: false };
  visit(url, { entry: "pushState", keepsPlace: true });
}

function onPopState({ state }) {
  if (here() === shown && !isBusy()) return; // Only the fragment has changed.
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  typed = { text: box.value, at: 0, hasEntry: false };
  visit(here(), { scroll: state?.scroll ?? 0 });
}

function onSubmit(event) {
  if (event.target !== form && !event.target.matches("[data-in-place]")) return;
  event.preventDefault();
  if (matchMedia("(pointer: coarse)").matches) box.blur(); // A phone's keyboard would hide the results.
  event.target === form ? search({ isFinished: true }) : filter(urlOf(event.target));
}

function onClick(event) {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  filter(link.getAttribute("href"));
}

export function watchHistory() {
  box.addEventListener("input", onInput);
  addEventListener("submit", onSubmit);
  addEventListener("click", onClick);
  addEventListener("change", ({ target }) => target.form?.matches("[data-at-once]") && target.form.requestSubmit());
  addEventListener("popstate", onPopState);
  let scrolling;
  addEventListener("scroll", () => {
    clearTimeout(scrolling);
    scrolling = setTimeout(() => isBusy() || rememberScroll(), 100);
  });
  settle();
}
