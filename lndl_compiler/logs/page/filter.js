// The filter is kept in the URL fragment, as in #group=3&code=syntax, so links and Back work.
const examples = [...document.querySelectorAll(".example")];
const chips = [...document.querySelectorAll(".chip")];
const select = document.querySelector("#group");
const MOST_FIELD_CHIPS = 5;
const address = (...keys) => "#" + (keys.filter(Boolean).join("&") || "all");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
let kind = "";

function show() {
  const asked = location.hash.slice(1).split("&");
  select.value = [...select.options].find((option) => asked.includes(option.value))?.value ?? "";
  kind = chips.find((chip) => asked.includes(chip.dataset.key))?.dataset.key ?? "";
  const counts = JSON.parse(select.selectedOptions[0].dataset.counts);
  const count = (chip) => counts[chip.dataset.key] ?? 0;
  const isField = (key) => key.startsWith("field=");
  const fields = chips.filter((chip) => isField(chip.dataset.key));
  const hidden = fields.sort((a, b) => count(b) - count(a)).slice(MOST_FIELD_CHIPS);
  for (const chip of chips) {
    const { key } = chip.dataset;
    chip.href = address(select.value, key);
    chip.hidden = key !== kind && (!count(chip) || hidden.includes(chip));
    chip.setAttribute("aria-current", key === kind);
    chip.lastElementChild.textContent = count(chip).toLocaleString("en");
  }
  // Failures come first, the commonest in this group leading, and then by the commonest field.
  // For a field, a wrong value says more than a reply that failed.
  const rank = (example) => {
    const faults = example.dataset.faults.split(" ");
    const most = (keys) => Math.max(0, ...keys.map((key) => (key && counts[key]) || 0));
    const isWrongValue = isField(kind) && faults.includes("code=wrong-answer");
    const byField = faults.filter(isField).reduce((sum, key) => sum + (counts[key] ?? 0), 0);
    return [isWrongValue, most(faults.filter((key) => !isField(key))), byField];
  };
  const ranked = examples.map((example) => [rank(example), example]);
  ranked.sort(([a], [b]) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2]);
  for (const [, example] of ranked) {
    const keys = ["", ...example.dataset.keys.split(" ")];
    example.hidden = !(keys.includes(select.value) && keys.includes(kind));
    document.querySelector("#examples").append(example);
  }
  const replies = [...document.querySelectorAll(".example:not([hidden]) pre")];
  const tops = replies.map((pre) => (pre.querySelector(".error, .wrong") ?? pre.querySelector("mark"))?.offsetTop);
  replies.forEach((pre, at) => (pre.scrollTop = (tops[at] ?? 0) - pre.clientHeight / 2));
  const shown = examples.filter((example) => !example.hidden).length;
  document.querySelector("#shown").textContent =
    `${counted(shown, "example")} kept from ${counted(counts[kind] ?? 0, "record")}.`;
}

function reveal() {
  document.querySelector("#replies").focus({ preventScroll: true });
  document.querySelector("#replies").scrollIntoView();
}
document.addEventListener("click", ({ target }) => {
  if (target.closest("a:not(.chip)")) setTimeout(reveal);
});
select.addEventListener("change", () => (location.hash = address(select.value, kind)));
addEventListener("hashchange", show);
addEventListener("pageshow", show);
show();
if (location.hash) reveal();
