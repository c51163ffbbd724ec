// The tables of jobs that wait, run and have ended. The daemon searches and pages them.
/* global accountLink, addressOf, answered, ask, counted, element, formatDuration, formatNumber */
/* global link, mark, offsetOf, pager, remark, section, table, when, whenAhead */
/* exported jobLists, jobTable, placeOf, stateOf */
"use strict";

/**
 * @typedef {"waiting" | "running" | "ended"} ListName
 * @typedef {[string, string, (row: QueueRow) => Part | Part[]]} JobColumn
 */

const JOBS_PER_PAGE = 25;

/** The ends that nobody asked for, which stand out in a list. */
const MISHAPS = ["failed", "timeout", "preempted", "lost"];

/** @param {string} state */
function stateOf(state) {
    return state === "pending" ? "waiting" : state === "timeout" ? "timed out" : state;
}

/** @param {QueueRow} row */
function placeOf({place}) {
    return place === null ? "" : formatNumber(place);
}

/** @param {QueueRow} row */
function jobCell({job, jobs}) {
    const isTask = job.array && jobs === 1 && !job.tasks;
    const label = job.array ? `${job.array.id}${isTask ? `_${job.array.index}` : ""}` : `${job.id}`;
    return [link(addressOf("jobs", label), element("b", label), " ", job.name),
        job.array && !isTask && element("small", ` ${counted(jobs, "task")}`)];
}

/**
 * The column that is headed "Why" need not say it again.
 * @param {QueueRow} row
 */
function reasonCell({explanation}) {
    return explanation.replace(/^It (?:waits because|is running, and) (.)/,
        (_, initial) => initial.toUpperCase());
}

/** @param {QueueRow} row */
function outcomeCell({job, explanation}) {
    const counts = Object.entries(job.tasks || {}).filter(([, count]) => count > 0);
    const words = counts.map(([state, count]) => `${formatNumber(count)} ${stateOf(state)}`)
        .join(", ") || explanation;
    const states = job.tasks ? counts.map(([state]) => state) : [job.state];
    return states.some(state => MISHAPS.includes(state)) ? element("b", words) : words;
}

/**
 * @param {ListName} list
 * @param {number} now
 * @returns {JobColumn[]}
 */
function columnsOf(list, now) {
    /** @type {(row: QueueRow) => JobRun} */
    const lastRun = ({job}) => job.runs[job.runs.length - 1] || {};
    /** @type {(time: Time) => string} */
    const since = time => formatDuration(Math.max(0, now - (time || now)));
    /** @type {Record<ListName, JobColumn[]>} */
    const own = {
        waiting: [
            ["Waited", "figure", row => since(lastRun(row).end || row.job.submitted)],
            ["Place", "figure", placeOf],
            ["Expected start", "time",
                ({expected_start: start}) => start === null ? "not known" : whenAhead(start, now)],
            ["Why", "prose", reasonCell],
        ],
        running: [
            ["Running for", "figure", row => since(lastRun(row).start)],
            ["On", "name", row => lastRun(row).placement],
            ["Protection", "prose",
                row => [row.job.idle && mark("idle GPUs"), " ", reasonCell(row)]],
        ],
        ended: [
            ["Ended", "time", ({job}) => when(job.ended || now)],
            ["Outcome", "prose", outcomeCell],
        ],
    };
    return [
        ["Job", "name", jobCell],
        ["User", "name", ({job}) => link(addressOf("jobs", "", {user: job.user}), job.user)],
        ["Account", "name", ({job}) => accountLink(job.account)],
        ["GPUs", "figure", ({job, jobs}) => formatNumber(job.gpus) + (jobs > 1 ? " each" : "")],
        ...own[list],
    ];
}

/**
 * @param {ListName} list
 * @param {Queue} queue
 * @param {number} now
 * @param {Settings} which
 */
function jobTable(list, {rows}, now, which = {}) {
    /** @type {(row: QueueRow) => number} */
    const keyOf = ({job}) => job.array && !which.array ? job.array.id : job.id;
    return rows.length > 0 ? table(rows, keyOf, columnsOf(list, now)) : remark("None.");
}

/**
 * @param {Settings} which jobs, in the terms of GET /v1/queue
 * @param {number} now
 */
function jobLists(which, now) {
    /** @type {[ListName, string][]} */
    const lists = [["waiting", "Waiting"], ["running", "Running"], ["ended", "Ended"]];
    return lists.map(([list, heading]) => {
        const setting = `${list}_skip`;
        /** @type {Feed<Queue>} */
        const feed =
            ask(list, "queue", {...which, list, offset: offsetOf(setting), limit: JOBS_PER_PAGE});
        const count = feed.value && feed.value.jobs;
        return section(list, count ? `${heading}: ${counted(count, "job")}` : heading,
            answered(feed, queue => [
                jobTable(list, queue, now, which),
                pager(setting, JOBS_PER_PAGE, queue.more),
                list === "waiting" && queue.rows.length > 0 && remark(
                    "Places and starts are a forecast of the next 1,000 starts, if nothing else " +
                    "arrives and each job runs to its time limit. Behind a job with no limit, " +
                    "only the place is known."),
            ]));
    });
}
