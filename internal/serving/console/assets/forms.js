import { fetchPage } from "./pages.js";

const unreachable =
  "The console did not answer, so your change may not be saved. Check your connection, and send the form again.";
const signedOut = "Your sign-in has ended, so nothing is saved. Sign in in another tab, and send the form again.";

/** Sends forms without leaving the page, so that what was typed survives an outage or the end of the sign-in. */
export function sendFormsInPlace() {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || form.id !== "form") {
      return;
    }
    event.preventDefault();
    if (form.ariaBusy !== "true") {
      form.ariaBusy = "true";
      await send(form, event.submitter).catch(() => explain(unreachable));
      form.ariaBusy = null;
    }
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, `${value}`]));
  const { page, movedTo, isSignIn } = await fetchPage(location.href, { method: "POST", body });
  const answered = page.getElementById("form");
  if (isSignIn) {
    explain(signedOut);
  } else if (movedTo) {
    location.replace(movedTo); // Back must not lead to a form that is done
  } else if (!answered) {
    explain([...page.querySelectorAll("#content p")].map((line) => line.textContent).join(" "));
  } else {
    form.replaceWith(answered);
    focus(answered.querySelector("[aria-invalid], .callout:not([hidden]), #yaml"));
  }
}

/** @param {string} reason */
function explain(reason) {
  const callout = document.getElementById("unsent");
  if (callout) {
    [callout.textContent, callout.hidden] = [reason, false];
    focus(callout);
  }
}

/** @param {Element | null} element */
function focus(element) {
  if (element instanceof HTMLElement) {
    element.focus();
  }
}
