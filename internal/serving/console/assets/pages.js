/**
 * @typedef {object} Reply
 * @property {Document} page
 * @property {string | null} movedTo The address after a redirect.
 * @property {boolean} isSignIn
 * @property {number} status
 */

/**
 * Fetches one of the console's pages. It throws if the console does not answer.
 * @param {string | URL} address
 * @param {RequestInit} [options]
 * @returns {Promise<Reply>}
 */
export async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.page) {
    throw new Error(`something else than the console answered, with HTTP ${response.status}`);
  }
  return {
    page,
    movedTo: response.redirected ? response.url : null,
    isSignIn: page.body.dataset.page === "sign-in",
    status: response.status,
  };
}

/**
 * Replaces the live parts of this page with those of a newer copy. It keeps the focus, and what is unfolded.
 * @param {Document} newer
 */
export function update(newer) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = newer.getElementById(part.id);
    if (!fresh || isBeingSelected(part)) {
      continue;
    }
    const unfolded = [...part.querySelectorAll("details[open]")].map((details) => details.getAttribute("data-key"));
    for (const details of fresh.querySelectorAll("details")) {
      details.open = unfolded.includes(details.getAttribute("data-key"));
    }
    if (fresh.innerHTML !== part.innerHTML) {
      replaceContent(part, fresh);
    }
  }
}

/** @param {Element} part */
function isBeingSelected(part) {
  const selection = getSelection();
  return selection?.type === "Range" && part.contains(selection.anchorNode);
}

/**
 * @param {Element} part
 * @param {Element} fresh
 */
function replaceContent(part, fresh) {
  /** @param {Element} element */
  const identify = (element) =>
    [element.tagName, element.getAttribute("href"), element.closest("details")?.dataset.key].join();
  const focused = document.activeElement && part.contains(document.activeElement) && identify(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  const same = [...part.querySelectorAll("a, button, summary")].find((element) => identify(element) === focused);
  if (same instanceof HTMLElement) {
    same.focus({ preventScroll: true });
  }
}
