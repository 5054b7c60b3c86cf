// Refreshes the parts marked data-live, and makes it plain when it cannot.
const EVERY_MS = 5000;
const PATIENCE_MS = 8000;
const FOCUSABLE = "a:not([tabindex]), button, .scroll";
const lost = document.getElementById("lost");
let heardAt = new Date();

const identity = (element) =>
  element.getAttribute("href") ?? element.form?.getAttribute("action") ?? element.ariaLabel;

function swap(shown, fresh) {
  if (shown.innerHTML === fresh.innerHTML) return;
  const focused = shown.contains(document.activeElement) && identity(document.activeElement);
  const scrolled = [...shown.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
  shown.replaceChildren(...fresh.childNodes);
  shown.querySelectorAll(".scroll").forEach((each, n) => (each.scrollLeft = scrolled[n] ?? 0));
  if (focused) {
    const same = [...shown.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === focused);
    same?.focus({ preventScroll: true });
  }
}

function showLost(why) {
  const text = `${why} What you see is from ${heardAt.toISOString().slice(11, 19)} UTC, and may be wrong now.`;
  if (lost.textContent !== text) lost.textContent = text;
  lost.hidden = false;
  document.body.classList.add("lost");
}

async function refresh() {
  try {
    const answer = await fetch(location.href, {
      headers: { accept: "text/html" },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (answer.redirected) return location.reload(); // the sign-in has ended
    if (!answer.ok) return showLost(`The service is failing (status ${answer.status}).`);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    for (const shown of document.querySelectorAll("[data-live]")) {
      swap(shown, page.getElementById(shown.id));
    }
    heardAt = new Date();
    lost.hidden = true;
    document.body.classList.remove("lost");
  } catch {
    showLost("The connection is lost.");
  }
}

setInterval(refresh, EVERY_MS);
// A phone that wakes must not show its old page as if it were live.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  if (new Date() - heardAt > 3 * EVERY_MS) showLost("Reconnecting.");
  refresh();
});
