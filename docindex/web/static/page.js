// Search as you type, and moving by arrow keys. Every page works without this.
"use strict";

const PAUSE_MS = 80;
const form = document.getElementById("search");
const box = form?.elements.q;
const here = () => location.pathname + location.search;
let shown = here();
let request, timer;
let isTyping = false; // A run of typing makes one entry in the history.

// Replaces this page with the one at `url`, and leaves the search box alone.
async function load(url) {
  request?.abort();
  request = new AbortController();
  try {
    const response = await fetch(url, { signal: request.signal });
    if (response.status === 401) return location.assign(url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["main", "sections"]) document.getElementById(id).replaceWith(page.getElementById(id) ?? missing());
    document.title = page.title;
    announce(document.querySelector("[data-announce]")?.textContent ?? "");
    shown = url;
    return page;
  } catch (error) {
    if (error.name === "AbortError") return;
    const note = Object.assign(document.createElement("p"), { className: "message" });
    note.textContent = announce("The server cannot be reached. Press Enter to try again.");
    document.getElementById("main").replaceChildren(note);
  }
}

function missing() {
  throw new Error("The answer is not one of our pages");
}

function announce(text) {
  return (document.getElementById("announcement").textContent = text.trim());
}

async function search() {
  const parameters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const url = parameters.size ? `/?${parameters}` : "/";
  if (!(await load(url))) return;
  if (url !== here()) history[isTyping ? "replaceState" : "pushState"](null, "", url);
  isTyping = true;
  scrollTo(0, 0);
}

function step(by) {
  const stops = [box, ...document.querySelectorAll("[data-step]")];
  const position = stops.indexOf(document.activeElement);
  return position < 0 ? undefined : stops[position + by];
}

// The closest dot of the map in that direction.
function nearestPoint(from, [right, down]) {
  const centre = (point) => ["cx", "cy"].map((name) => point.querySelector("circle")[name].baseVal.value);
  const [x, y] = centre(from);
  let best, least = Infinity;
  for (const point of document.querySelectorAll(".point")) {
    const [otherX, otherY] = centre(point);
    const ahead = (otherX - x) * right + (otherY - y) * down;
    const cost = ahead + 2 * Math.abs((otherX - x) * down + (otherY - y) * right);
    if (ahead > 0 && cost < least) [best, least] = [point, cost];
  }
  return best;
}

function destination({ key, target }) {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if (direction && target.matches(".point")) return nearestPoint(target, direction);
  if (direction?.[1]) return step(direction[1]);
  if (key === "/" && !target.matches("input, select")) return box;
}

if (form) {
  if (document.activeElement === box && box.value !== box.defaultValue) search(); // Typed before this script came.
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    clearTimeout(timer);
    if (matchMedia("(pointer: coarse)").matches) box.blur(); // A phone's keyboard would hide the results.
    await search();
    isTyping = false;
  });
  addEventListener("popstate", async () => {
    isTyping = false;
    const page = here() !== shown && (await load(here()));
    if (page) box.value = page.getElementById("search").elements.q.value;
  });
  addEventListener("keydown", (event) => {
    const next = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && destination(event);
    if (!next) return;
    event.preventDefault();
    next.focus();
    if (event.key === "/") box.select();
  });
}
