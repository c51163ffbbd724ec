// Looking for jobs, and one job or array.
/* global accountLink, addressOf, answered, ask, counted, field, formatDuration, formatNumber */
/* global headline, jobLists, link, listOf, placeOf, remark, section, stateOf, styled, table */
/* global when, whenAhead */
/* exported jobView, jobsView, myJobsView */
"use strict";

/** @type {Drawer} */
function jobsView({settings: {search, user, account}}, {now}) {
    const filters = styled("form", "filters", field("Number, name, user or account", "search"),
        field("Only this user", "user"));
    const which = {search: search && search.trim(), user: user && user.trim(), account};
    return {title: "Jobs", parts: [filters, ...jobLists(which, now)]};
}

/**
 * The daemon cannot tell who reads the page, so the browser remembers the name, if it may.
 * @param {string | undefined} typed
 */
function rememberedUser(typed) {
    try {
        if (typed) {
            localStorage.setItem("mete.user", typed);
        }
        return typed || localStorage.getItem("mete.user") || "";
    } catch (refusal) {
        return typed || "";
    }
}

/** @type {Drawer} */
function myJobsView({settings}, {now}) {
    const user = rememberedUser(settings.user).trim();
    const filters = styled("form", "filters", field("Your user name", "user", "search", user));
    const lists = user ? jobLists({user}, now) : [remark("This browser will remember the name.")];
    return {title: "My jobs", parts: [filters, ...lists]};
}

/**
 * @param {Job} job
 * @param {number} now
 */
function runsSection({runs}, now) {
    return runs.length > 0 && section("runs", "Runs", table(runs, run => run.id, [
        ["Started", "time", run => when(run.start || now, true)],
        ["Lasted", "figure",
            run => formatDuration(Math.max(0, (run.end || now) - (run.start || now)))],
        ["GPUs", "figure", run => formatNumber(run.gpus)],
        ["On", "name", run => run.placement],
        ["Utilization", "figure", ({gpu_utilization: busy}) =>
            typeof busy === "number" ? `${formatNumber(busy)}%` : "not known"],
        ["Outcome", "prose", ({outcome, stopped_by: by}) =>
            (outcome || "running").replace(/_/g, " ") + (by ? `, by ${by}` : "")],
    ]));
}

/**
 * @param {Job} job
 * @param {Why | undefined} why
 * @param {number} now
 */
function jobFacts(job, why, now) {
    const waits = job.state === "pending" && !job.tasks;
    /** @type {Queue | undefined} */
    const queue = waits ? ask("place", "queue", {id: job.id}).value : undefined;
    const start = why && why.expected_start;
    const array = !job.tasks && job.array && String(job.array.id);
    return headline({
        "State": !job.tasks && stateOf(job.state),
        "Place": queue && queue.rows.map(placeOf).join(),
        "Expected start": start ? whenAhead(start, now) : waits && why && "not known",
        "User": link(addressOf("jobs", "", {user: job.user}), job.user),
        "Account": accountLink(job.account),
        "Array": array && link(addressOf("jobs", array), array),
        "Asks for": counted(job.gpus, "GPU") + (job.tasks ? " each" : ""),
        "Time limit": job.time_limit === null ? "none" : formatDuration(job.time_limit),
        "Priority": String(job.priority),
        "Submitted": when(job.submitted),
    });
}

/** @type {Drawer} */
function jobView({subject}, {now}) {
    const path = `jobs/${encodeURIComponent(subject)}`;
    /** @type {Feed<Job>} */
    const feed = ask("job", path);
    /** @param {Job} job */
    const draw = job => {
        /** @type {Feed<Why>} */
        const why = ask("why", `${path}/why`);
        return [
            jobFacts(job, why.value, now),
            section("why", "Where it stands", answered(why, ({explanation, order, advice}) =>
                [styled("p", "finding", explanation), listOf([...advice, ...order])])),
            ...job.tasks && job.array ? jobLists({array: job.array.id}, now) :
                [runsSection(job, now)],
        ];
    };
    const name = feed.value ? `: ${feed.value.name}` : "";
    return {title: `Job ${subject}${name}`, parts: [answered(feed, draw)]};
}
