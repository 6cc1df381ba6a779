// Users' text reaches the page only as text nodes and attributes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A link to a folded change unfolds it.
addEventListener("click", (event) => {
  const target = byId(event.target.closest("a[href^='#']")?.hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
});
