// Every page works without scripts. These keep a page current, and keep a form's input when it cannot be sent.
import { sendFormsInPlace } from "./forms.js";
import { followChanges, followFilters, loadDeferred } from "./live.js";

/** @param {MouseEvent} event */
async function copy({ target }) {
  if (target instanceof HTMLButtonElement && target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(target.nextElementSibling?.textContent ?? "");
    target.textContent = "Copied";
  }
}

// A reload must not repeat "Saved."
const address = new URL(location.href);
if (address.searchParams.has("notice")) {
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}

document.documentElement.classList.add("scripted");
document.addEventListener("click", copy);
// On a phone, the menu scrolls sideways.
const current = document.querySelector("#menu [aria-current]");
current?.closest("nav")?.scrollTo({ left: current.getBoundingClientRect().left - innerWidth / 3 });
sendFormsInPlace();
followFilters();
if (document.querySelector("[data-deferred]")) {
  loadDeferred();
} else {
  followChanges();
}
