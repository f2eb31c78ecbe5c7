// Moving by keys: between the search box and the results, from dot to dot, and from match to match.
import { isBusy, whenSettled } from "./navigation.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MATCH_LINKS = { n: "next-match", p: "previous-match" };

function step(box, by) {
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

// What the key does here, if anything.
function actionOf({ key, target }, box) {
  const direction = DIRECTIONS[key];
  // The results that are on their way will replace those that are shown.
  if (key === "ArrowDown" && target === box && isBusy()) return () => whenSettled(() => step(box, 1)?.focus());
  if (direction) {
    const next = target.matches(".point") ? nearestPoint(target, direction) : direction[1] && step(box, direction[1]);
    return next && (() => next.focus());
  }
  if (target.matches("input, select")) return;
  if (key === "/") return () => (box.focus(), box.select());
  const link = document.getElementById(MATCH_LINKS[key]);
  return link && (() => link.click());
}

export function watchKeys(box) {
  addEventListener("keydown", (event) => {
    const action = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && actionOf(event, box);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
