const examples = [...document.querySelectorAll(".example")];
const chips = [...document.querySelectorAll(".chip")];
const group = document.querySelector("#group");
let code = "";

function show() {
  for (const example of examples) {
    const hasCode = !code || example.dataset.codes.split(",").includes(code);
    const inGroup = !group?.value || example.dataset.group === group.value;
    example.hidden = !(hasCode && inGroup);
  }
  for (const chip of chips) chip.setAttribute("aria-pressed", chip.dataset.code === code);
  const shown = examples.filter((example) => !example.hidden).length;
  document.querySelector("#shown").textContent = `${shown} shown`;
}

for (const control of document.querySelectorAll("[data-code]")) {
  control.addEventListener("click", () => {
    code = control.dataset.code;
    show();
  });
}
group?.addEventListener("change", show);
if (examples.length) show();
