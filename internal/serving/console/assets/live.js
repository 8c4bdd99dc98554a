import { fetchPage, update } from "./pages.js";

const retryDelay = 3000;
const typingDelay = 30;

// Only the newest request may change the page.
let pending = new AbortController();

/** @param {boolean} isOffline */
function showOffline(isOffline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !isOffline);
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Brings the page up to date. It reports whether the console answered.
 * @param {string | URL} address
 */
async function refresh(address = location.href) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  try {
    const { page, movedTo, isSignIn, status } = await fetchPage(address, { signal });
    const isOutage = status === 429 || status >= 500;
    if (document.getElementById("form")) {
      showOffline(isOutage); // nothing may replace what the user is typing
    } else if (isSignIn && movedTo) {
      location.assign(movedTo);
    } else if (page.body.dataset.page === document.body.dataset.page || document.querySelector("[data-deferred]")) {
      showOffline(false);
      update(page);
    } else if (isOutage) {
      showOffline(true);
    } else {
      location.reload();
    }
    return true;
  } catch {
    if (!signal.aborted) {
      showOffline(true);
    }
    return signal.aborted;
  }
}

/** Refreshes the page whenever the server says that something has changed, while the page is visible. */
export function followChanges() {
  // The question behind ?run reads the whole cluster.
  if (new URLSearchParams(location.search).has("run")) {
    return;
  }
  const address = `/console/events?${new URLSearchParams({ organization: document.body.dataset.organization ?? "" })}`;
  /** @type {EventSource | undefined} */
  let events;
  let isStale = false;
  let isRefreshing = false;

  async function catchUp() {
    isStale = true;
    while (isStale && !isRefreshing) {
      [isStale, isRefreshing] = [false, true];
      const began = performance.now();
      await refresh();
      await sleep(Math.max(500, 4 * (performance.now() - began))); // a costly page is refreshed less often
      isRefreshing = false;
    }
  }

  function connect() {
    events?.close();
    if (document.hidden) {
      return;
    }
    const source = (events = new EventSource(address));
    source.onmessage = () => (document.getElementById("form") ? showOffline(false) : catchUp());
    source.onerror = async () => {
      source.close();
      await catchUp(); // this tells an outage from the end of the sign-in, and renews a token
      await sleep(retryDelay);
      if (events === source) {
        connect();
      }
    };
  }

  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  addEventListener("offline", () => showOffline(true));
  connect();
}

/** Fetches the slow part of a page that has appeared without it. */
export async function loadDeferred() {
  while (!(await refresh("?run"))) {
    await sleep(retryDelay);
  }
}

/** Applies a search as it is typed, and keeps it in the address. */
export function followFilters() {
  const form = document.querySelector("form[data-filter]");
  if (!(form instanceof HTMLFormElement)) {
    return;
  }
  let timer = 0;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const chosen = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, `${value}`]);
      history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
      refresh();
    }, typingDelay);
  });
}
