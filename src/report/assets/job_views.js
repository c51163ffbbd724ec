// One job with all its runs, and lists of jobs.
/* global GpuMap, button, describeNodes, element, factsOf, formatDuration, formatMoment */
/* global formatNumber, linkTo, livesUnder, remarkOf, styled, tableOf, weekOf */
/* exported jobList, jobView, matchingLives */
"use strict";

/**
 * How a job ended, and not just its last run: "completed, after 41 preemptions".
 * @param {Life} life
 */
function fateOf({runs, stranded}) {
    if (runs.length === 0) {
        return stranded ? "never started" : "no run is known";
    }
    const nouns = {"preempted": "preemption", "resized": "resize", "node failed": "node failure"};
    const setbacks = Object.entries(nouns).flatMap(([outcome, noun]) => {
        const count = runs.slice(0, -1).filter(run => run.outcome === outcome).length;
        return count ? [`${formatNumber(count)} ${noun}${count > 1 ? "s" : ""}`] : [];
    });
    return runs[runs.length - 1].outcome + (stranded ? " and left waiting" : "") +
        (setbacks.length ? `, after ${setbacks.join(" and ")}` : "");
}

/**
 * @param {Replay} replay
 * @param {Job} job
 */
function accountLink({index}, job) {
    return linkTo({account: job.account}, index.accounts[job.account][0]);
}

/**
 * Zooms the GPU chart to a job's runs, and puts the cursor on the first.
 * @param {GpuMap} map
 * @param {Run[]} runs
 */
function showOnMap(map, runs) {
    const [{from, until, ranges}, end] = [runs[0], runs[runs.length - 1].until];
    map.scrollIntoView({block: "center"});
    map.surface.focus({preventScroll: true});
    map.zoomSection(from - (end - from) / 4, end + (end - from) / 4);
    const time = (Math.max(from, map.chart.period.begin) + until) / 2;
    map.moveTo({time, down: (ranges[0][0] + 0.5) / map.chart.rows});
}

/**
 * @param {Replay} replay
 * @param {Life} life
 * @returns {Node[]}
 */
function runsView({index}, {runs}) {
    const rows = runs.map((run, number) => [
        String(number + 1), run.outcome, formatDuration(run.from - run.ready),
        formatDuration(run.until - run.from), formatMoment(index.period, run.from),
        formatNumber(run.gpus), describeNodes(index, run.ranges).join(" "),
    ]);
    const headings = ["Run", "Outcome", "Waited", "Ran", "Started", "GPUs", "Nodes"];
    const map = document.querySelector(".chosen gpu-map");
    const canShow = map instanceof GpuMap && runs[0].ranges.length > 0;
    return [
        tableOf("runs", headings, rows),
        ...canShow ? [styled("p", "actions", button("Show on the GPU chart",
            () => showOnMap(map, runs)))] : [],
    ];
}

/**
 * @param {Replay} replay
 * @param {Job} job
 * @param {number} policy
 * @returns {Node[]}
 */
function jobView(replay, job, policy) {
    const {usage, index} = replay;
    const at = replay.jobs.indexOf(job);
    const lives = usage.policies.map((_, each) => livesUnder(replay, each)[at]);
    const week = Array.from({length: usage.weeks}, (_, each) => each + 1)
        .find(each => job.arrival < weekOf(usage, each).until);
    const submitted = formatMoment(index.period, job.submit);
    const rows = lives.map((life, each) => [
        usage.policies[each].name, formatDuration(life.waited), formatNumber(life.runs.length),
        fateOf(life),
        life.runs.length ? formatMoment(index.period, life.runs[life.runs.length - 1].until) : "-",
    ]);
    return [
        element("h3", `Job ${job.id}`),
        factsOf({
            "Name": job.name,
            "User": job.user && linkTo({search: job.user}, job.user),
            "Account": accountLink(replay, job),
            "Submitted": week ? linkTo({account: job.account, week}, submitted) : submitted,
            "GPUs": formatNumber(job.gpus),
            "Run time": formatDuration(job.length),
        }),
        tableOf("lives", ["Policy", "Waited", "Runs", "Outcome", "Ended"], rows),
        ...lives[policy].runs.length === 0 ? [] : [
            element("h4", `Its runs under ${usage.policies[policy].name}`),
            ...runsView(replay, lives[policy]),
        ],
    ];
}

/**
 * The jobs that a query asks for, with the time that each waited in its week, the longest first.
 * Each word of a search must be in the id, the name or the user.
 * @param {Replay} replay
 * @param {Query} query
 */
function matchingLives(replay, {search, account, week, policy}) {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const {from, until} = week ? weekOf(replay.usage, week) : {from: -Infinity, until: Infinity};
    /** @type {(begin: number, end: number) => number} */
    const within = (begin, end) => Math.max(0, Math.min(end, until) - Math.max(begin, from));
    return livesUnder(replay, policy)
        .filter(({job}) => (account === undefined || job.account === account) &&
            words.every(word => `${job.id} ${job.name} ${job.user}`.toLowerCase().includes(word)))
        .map(life => ({life, waited: life.waits.reduce((sum, wait) => sum + within(...wait), 0)}))
        .filter(({life, waited}) =>
            !week || waited > 0 || life.runs.some(run => within(run.from, run.until) > 0))
        .sort((one, other) => other.waited - one.waited);
}

/**
 * @param {Replay} replay
 * @param {Query} query
 * @param {{life: Life, waited: number}[]} matches
 * @param {number} most
 * @returns {Node[]}
 */
function jobList(replay, {week, policy}, matches, most) {
    if (matches.length === 0) {
        return [remarkOf("No job matches.")];
    }
    const hasNames = replay.jobs.some(job => job.name);
    const rows = matches.slice(0, most).map(({life: {job, runs}, waited}) => [
        linkTo({job: job.row}, job.id), formatDuration(waited), formatNumber(runs.length),
        formatNumber(job.gpus), accountLink(replay, job), job.user, ...hasNames ? [job.name] : [],
        formatMoment(replay.index.period, job.submit),
    ]);
    const headings = ["Job", week ? "Waited that week" : "Waited", "Runs", "GPUs", "Account",
        "User", ...hasNames ? ["Name"] : [], "Submitted"];
    const count = matches.length > 1
        ? `${formatNumber(matches.length)} jobs, by their waits` : "1 job,";
    return [
        element("h3", `${count} under ${replay.usage.policies[policy].name}`),
        tableOf("matches", headings, rows),
    ];
}
