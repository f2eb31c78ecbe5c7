// What scripts add to the pages, all of which work without them.
import { search, watchHistory } from "./navigation.js";
import { watchKeys } from "./keys.js";
import { watchMatches } from "./matches.js";

const box = document.getElementById("search")?.elements.q;
if (box) {
  watchHistory();
  watchKeys(box);
  watchMatches();
  if (document.activeElement === box && box.value !== box.defaultValue) search(); // Typed before this script came.
}

// On the API's page, a parameter that repeats always has an empty box.
addEventListener("input", ({ target }) => {
  if (target.matches(".repeats :last-child") && target.value) {
    target.after(Object.assign(target.cloneNode(), { value: "" }));
  }
});

// A browser may keep a whole page in memory for Back, even after its visitor has signed out.
addEventListener("pageshow", ({ persisted }) => persisted && document.getElementById("sign-out") && location.reload());
