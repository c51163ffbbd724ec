// Keeps the dashboard current: fetches the page again and swaps in its content, which leaves the
// reader's place alone. Says so when the daemon stops answering.
/* global element */
"use strict";

const REFRESH_MS = 3000;
const PATIENCE_MS = 10000;

const silence = element("p", "mete is not answering. This is the last that it said.");
silence.className = "alarm";
silence.setAttribute("role", "status");

/** @returns {Promise<Document>} */
async function fetchPage() {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), PATIENCE_MS);
    try {
        const answer = await fetch(location.pathname, {signal: giveUp.signal});
        if (!answer.ok) {
            throw new Error(answer.statusText);
        }
        return new DOMParser().parseFromString(await answer.text(), "text/html");
    } finally {
        clearTimeout(timer);
    }
}

/** @param {Document} page */
function showPage(page) {
    const shown = /** @type {HTMLElement} */ (document.querySelector("main"));
    const fresh = /** @type {HTMLElement} */ (page.querySelector("main"));
    const offsets = [...shown.querySelectorAll(".scroller")].map(table => table.scrollLeft);
    shown.replaceChildren(...fresh.childNodes);
    document.title = page.title;
    shown.querySelectorAll(".scroller").forEach((table, index) => {
        table.scrollLeft = offsets[index] || 0;
    });
}

/** Whether new content would take away what the reader is selecting or pointing at. */
function readerIsBusy() {
    const pointing = document.querySelector(".chart:hover .pointer") !== null;
    return pointing || String(getSelection()) !== "";
}

async function refresh() {
    try {
        const page = await fetchPage();
        if (!readerIsBusy()) {
            showPage(page);
        }
        silence.remove();
    } catch (failure) {
        document.body.prepend(silence);
    }
    document.body.classList.toggle("stale", silence.isConnected);
}

async function keepRefreshing() {
    if (!document.hidden) {
        await refresh();
    }
    setTimeout(keepRefreshing, REFRESH_MS);
}

setTimeout(keepRefreshing, REFRESH_MS);
