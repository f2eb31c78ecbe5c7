// On a document's page: going from match to match without loading it again.

function step(link, by) {
  const marks = [...document.querySelectorAll("[data-match]")];
  const current = marks.findIndex((mark) => mark.matches(".current"));
  const { target, beyond } = link.dataset;
  const next =
    current < 0
      ? marks.find((mark) => mark.dataset.match === target)
      : (marks[current + by] ?? (beyond ? null : marks.at(by > 0 ? 0 : -1)));
  if (!next) return location.assign(current < 0 ? link.href : beyond);
  marks[current]?.classList.remove("current");
  next.classList.add("current");
  next.scrollIntoView({ block: "center" });
  document.getElementById("match-number").textContent = `${(Number(next.dataset.match) + 1).toLocaleString("en")} of `;
}

export function watchMatches() {
  addEventListener("click", (event) => {
    const link = event.target.closest(".matches [data-target]");
    if (!link) return;
    event.preventDefault();
    step(link, link.id === "next-match" ? 1 : -1);
  });

  // An address that was typed with `page` or `passage` has no fragment to scroll to.
  const isNew = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isNew && !location.hash && /[?&](page|passage)=/.test(location.search)) {
    document.getElementById("here")?.scrollIntoView();
  }
  const section = document.querySelector(".outline [aria-current]");
  if (section) section.closest("nav").scrollTop = section.offsetTop - section.closest("nav").clientHeight / 2;
}
