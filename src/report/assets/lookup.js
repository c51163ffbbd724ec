// The part of a replay's report that shows any account, week or job. What it shows is in the page's
// address, as in #policy=fifo&account=3&week=2, so links lead there and Back returns.
/* global accountView, button, choosePolicy, chosenPolicy, drawAccountCharts, element, jobList */
/* global jobView, matchingLives, remarkOf, replayLoaded, styled, weekOf, weekView */
"use strict";

/**
 * A job goes by its row in the workload, and an account by its number in the cluster.
 * @typedef {{policy: number, search: string, account?: number, week?: number, job?: number}} Query
 */

const JOBS_AT_FIRST = 15;

const lookup = /** @type {HTMLElement} */ (document.getElementById("lookup"));
const lookupForm = /** @type {HTMLFormElement} */ (lookup.querySelector("form"));
const lookupResults = /** @type {HTMLElement} */ (lookup.querySelector(".results"));

/** @param {string} name */
function fieldNamed(name) {
    return /** @type {HTMLInputElement} */ (lookupForm.elements.namedItem(name));
}

/**
 * The form holds only accounts and weeks that exist, whatever the address asked for.
 * @param {URLSearchParams} address
 * @returns {Query}
 */
function queryOf(address) {
    /** @type {(value: string | null) => number | undefined} */
    const number = value => value ? Number(value) : undefined;
    return {
        policy: chosenPolicy(),
        search: fieldNamed("search").value.trim(),
        account: number(fieldNamed("account").value),
        week: number(fieldNamed("week").value),
        job: number(address.get("job")),
    };
}

/**
 * @param {Replay} replay
 * @param {Query} query
 * @param {number} most
 * @returns {Node[]}
 */
function resultsFor(replay, query, most) {
    const {policy, search, account, week} = query;
    if (query.job !== undefined) {
        const job = replay.jobs.find(each => each.row === query.job);
        return job ? jobView(replay, job, policy) : [remarkOf("The page does not have that job.")];
    }
    const matches = matchingLives(replay, query);
    const meant = matches.find(({life}) => life.job.id === search || matches.length === 1);
    const more = button("Show more", () => {
        showResults(replay, 4 * most);
        const firstNew = lookup.querySelectorAll(".matches th a")[most];
        /** @type {HTMLElement} */ (firstNew).focus();
    });
    const subject = () => {
        if (search) {
            return meant ? jobView(replay, meant.life.job, policy) : [];
        }
        if (account !== undefined) {
            return accountView(replay.usage, query, replay.index.accounts[account][0]);
        }
        return week ? weekView(replay.usage, week, policy) : [];
    };
    return [
        ...subject(),
        ...jobList(replay, query, matches, most),
        ...matches.length > most ? [styled("p", "actions", more)] : [],
    ];
}

/**
 * @param {Replay} replay
 * @param {number} most
 */
function showResults(replay, most = JOBS_AT_FIRST) {
    const query = queryOf(new URLSearchParams(location.hash.slice(1)));
    lookupResults.replaceChildren(...resultsFor(replay, query, most));
}

/** @param {Replay} replay */
function followAddress(replay) {
    const address = new URLSearchParams(location.hash.slice(1));
    const isQuery = location.hash.includes("=");
    if (isQuery) {
        choosePolicy(address.get("policy"));
        for (const name of ["search", "account", "week"]) {
            fieldNamed(name).value = address.get(name) || "";
        }
    }
    showResults(replay);
    if (isQuery) {
        lookup.scrollIntoView();
        (address.get("search") === "" ? fieldNamed("search") : lookupResults)
            .focus({preventScroll: true});
    }
}

/** @param {Replay} replay */
function followForm(replay) {
    const address = new URLSearchParams({policy: replay.usage.policies[chosenPolicy()].name});
    for (const name of ["search", "account", "week"].filter(each => fieldNamed(each).value)) {
        address.set(name, fieldNamed(name).value);
    }
    history.replaceState(null, "", `#${address}`);
    showResults(replay);
}

/** @param {Replay} replay */
function fillForm({usage, index}) {
    /** @type {(label: string, value: string | number) => HTMLElement} */
    const option = (label, value) => Object.assign(element("option", label), {value});
    const accounts = Object.entries(index.accounts).map(([id, [name]]) => ({id, name}))
        .sort((one, other) => one.name.localeCompare(other.name, "en", {numeric: true}));
    accounts.forEach(({id, name}) => fieldNamed("account").append(option(name, id)));
    for (let week = 1; week <= usage.weeks; week++) {
        fieldNamed("week").append(option(weekOf(usage, week).name, week));
    }
}

lookupForm.addEventListener("submit", event => event.preventDefault());
replayLoaded.then(replay => {
    drawAccountCharts(replay.usage);
    fillForm(replay);
    followAddress(replay);
    lookupForm.oninput = () => followForm(replay);
    addEventListener("hashchange", () => followAddress(replay));
    document.addEventListener("click", ({target}) => {
        // A link to the address that the page already has brings no hashchange.
        if (target instanceof HTMLAnchorElement && target.hash === location.hash) {
            followAddress(replay);
        } else if (target instanceof Element && target.matches(".choices button")) {
            showResults(replay);
        }
    });
});
