// Filters the rows of every list at once. A row matches if it has each word that was typed.
const search = document.getElementById("search");
const matchCount = document.getElementById("matches");
const fold = (text) => text.normalize("NFKC").toLowerCase();
const groups = [...document.querySelectorAll(".page details")].map((element) => ({ element, wasOpen: element.open }));
let rows;

function filter() {
  rows ??= [...document.querySelectorAll(".row")].map((element) => ({
    element,
    text: fold(`${element.textContent} ${element.dataset.terms ?? ""}`),
  }));
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  const isSearching = words.length > 0;
  let matches = 0;
  for (const { element, text } of rows) {
    element.hidden = !words.every((word) => text.includes(word));
    if (!element.hidden) matches += 1;
  }
  for (const box of document.querySelectorAll(".page, .page details")) {
    box.hidden = isSearching && !box.querySelector(".row:not([hidden])");
  }
  for (const { element, wasOpen } of groups) element.open = isSearching || wasOpen;
  document.body.classList.toggle("searching", isSearching);
  matchCount.textContent = isSearching ? `${matches} ${matches === 1 ? "match" : "matches"}` : "";
}

function endSearch() {
  if (search.value === "") return;
  search.value = "";
  filter();
}

search.hidden = false;
search.addEventListener("input", filter);
addEventListener("hashchange", endSearch);
// A link to the page that is already open changes no address.
addEventListener("click", (event) => {
  if (event.target.closest("a[href]")) endSearch();
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") endSearch();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
