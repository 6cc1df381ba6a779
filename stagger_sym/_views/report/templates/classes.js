const chosen = document.getElementById("chosen");

function showClass() {
  for (const part of document.querySelectorAll(".one-class")) part.hidden = part.id !== chosen.value;
}

function followLink(id) {
  const target = document.getElementById(id);
  target?.closest("details")?.setAttribute("open", "");
  if (!target?.matches(".one-class")) return;
  chosen.value = id;
  showClass();
  document.getElementById("one-class").scrollIntoView();
  chosen.focus({ preventScroll: true });
}

chosen.addEventListener("change", showClass);
for (const link of document.querySelectorAll('a[href^="#class-"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    followLink(link.hash.slice(1));
  });
}
addEventListener("hashchange", () => followLink(location.hash.slice(1)));
showClass();
followLink(location.hash.slice(1));
