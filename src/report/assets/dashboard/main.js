// The dashboard's loop. A view is a function of the address and of the API's latest answers, and
// the page is patched to match it whenever either changes.
/* global accountView, addressOf, addressWith, ask, budgetsView, drawBar, drawFooter, drawNotices */
/* global element, forgetAnswers, having, jobView, jobsView, keyed, myJobsView, nodesView */
/* global overview, patchChildren, present, presentAddress, refreshFeeds, remark, serviceView */
/* global isLoading, planView, servicesView, whileAsking */
"use strict";

/** @typedef {(address: Address, status: Status) => View} Drawer */

const TICK_MS = 250;

/** For each view, the drawers of the whole list and of one subject in it. */
const VIEWS = new Map([
    ["", [overview]],
    ["jobs", [jobsView, jobView]],
    ["mine", [myJobsView]],
    ["plan", [planView]],
    ["nodes", [nodesView]],
    ["accounts", [budgetsView, accountView]],
    ["services", [servicesView, serviceView]],
]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const bar = element("header");
const notices = having(element("div"), {id: "notices", role: "alert"});

/** @type {Drawer} */
function unknownView() {
    return {title: "No such view", parts: [remark("Choose one of those above.")]};
}

/** @param {Address} address */
function pathOf({view, subject}) {
    return addressOf(view, subject);
}

function draw() {
    const address = presentAddress();
    const isNew = main.dataset.path !== pathOf(address);
    if (isNew) {
        forgetAnswers();
    }
    /** @type {Feed<Status>} */
    const status = ask("status", "status");
    if (status.value) {
        const drawer = (VIEWS.get(address.view) || [])[address.subject ? 1 : 0] || unknownView;
        const {title, parts} = drawer(address, status.value);
        const heading = having(element("h1", title), {tabindex: "-1"});
        const view = keyed(pathOf(address), element("div", heading, ...present(parts)));
        patchChildren(main, [view, drawFooter(status.value)]);
        document.title = `${title} · mete`;
        if (isNew && main.dataset.path) {
            heading.focus({preventScroll: true});
            scrollTo(0, 0);
        }
        main.dataset.path = pathOf(address);
    }
    patchChildren(bar, drawBar(address, status.value));
    patchChildren(notices, drawNotices(status));
}

function redraw() {
    whileAsking(draw);
    main.setAttribute("aria-busy", String(isLoading()));
}

/**
 * A new search begins at its first page. It is asked for at the next tick, not at each key.
 * @param {Event} event
 */
function followField({target}) {
    if (target instanceof HTMLInputElement && target.dataset.setting) {
        const pages = Object.keys(presentAddress().settings).filter(key => key.endsWith("skip"));
        const changes = Object.fromEntries(pages.map(key => [key, ""]));
        changes[target.dataset.setting] = target.value;
        history.replaceState(null, "", addressWith(changes));
        redraw();
    }
}

/**
 * A job's number leads straight to it, and other words to a search.
 * @param {Event} event
 */
function findJob(event) {
    event.preventDefault();
    const input = /** @type {Element} */ (event.target).querySelector("[name=find]");
    if (input instanceof HTMLInputElement) {
        const search = input.value.trim();
        input.value = "";
        const isNumber = /^\d+(_\d+)?$/.test(search);
        location.hash = isNumber ? addressOf("jobs", search) : addressOf("jobs", "", {search});
    }
}

function tick() {
    if (!document.hidden) {
        refreshFeeds(redraw);
    }
}

addEventListener("DOMContentLoaded", () => {
    main.before(bar, notices);
    addEventListener("input", followField);
    addEventListener("submit", findJob);
    addEventListener("hashchange", () => {
        redraw();
        tick();
    });
    redraw();
    refreshFeeds(redraw);
    setInterval(tick, TICK_MS);
});
