// Unpacks the accounts, jobs and runs that a replay's report carries.
/* global DecompressionStream */
/* exported replayLoaded, livesUnder, describeNodes */
"use strict";

/**
 * From replay/account_history.c. Series are means in GPUs, and weeks have GPU-hours.
 * @typedef {{wanted: number[], owed: number[], held: number[], unallocated: number[],
 *            owedByWeek: number[], gotByWeek: number[]}} AccountUse
 * @typedef {{id: number, name: string, charted: boolean, under: AccountUse[]}} AccountHistory
 * @typedef {TimeGrid & {policies: {name: string, color: number}[], weeks: number,
 *                       accounts: AccountHistory[]}} Usage
 *
 * From replay/job_index.c, which explains the columns.
 * @typedef {Record<"runs" | "unended" | "gap" | "length" | "outcome" | "gpus" | "ranges" | "first"
 *                  | "count", number[]> & {replicas: number[][]}} RunColumns
 * @typedef {Record<"row" | "user" | "account" | "submit" | "delay" | "gpus" | "length",
 *                  number[]> & Record<"id" | "name", string[]>} JobColumns
 * @typedef {{period: Period, jobs: JobColumns, policies: RunColumns[],
 *            users: Record<number, string>, accounts: Record<number, [string, number]>,
 *            nodes: [first: number, name: string][], services: string[], servicesColor: number,
 *            outcomes: string[]}} JobIndex
 *
 * What the page makes of them. A job has a life under each policy.
 * @typedef {{row: number, id: string, name: string, user: string, account: number, submit: number,
 *            arrival: number, gpus: number, length: number}} Job
 * @typedef {{ready: number, from: number, until: number, gpus: number, outcome: string,
 *            ranges: [first: number, count: number][]}} Run
 * @typedef {{job: Job, runs: Run[], waits: [number, number][], waited: number,
 *            stranded: boolean}} Life
 * @typedef {{usage: Usage, index: JobIndex, jobs: Job[], cells: (Cells | null)[],
 *            lives: Life[][]}} Replay
 */

/**
 * What html_packed_json() wrote.
 * @param {string} id
 */
function unpack(id) {
    const digits = atob(/** @type {HTMLScriptElement} */ (document.getElementById(id)).text);
    const bytes = new Uint8Array(digits.length).map((_, at) => digits.charCodeAt(at));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(inflated).json();
}

/**
 * @param {JobIndex} index
 * @returns {Job[]}
 */
function readJobs({jobs, users}) {
    let [row, submit] = [0, 0];
    return jobs.id.map((id, at) => ({
        id,
        row: row += jobs.row[at],
        name: jobs.name[at],
        user: users[jobs.user[at]] || "",
        account: jobs.account[at],
        submit: submit += jobs.submit[at],
        arrival: submit + jobs.delay[at],
        gpus: jobs.gpus[at],
        length: jobs.length[at],
    }));
}

/**
 * @param {Replay} replay
 * @param {RunColumns} columns
 * @returns {Life[]}
 */
function readLives({index, jobs}, columns) {
    let [run, range] = [0, 0];
    return jobs.map((job, at) => {
        let ready = job.arrival;
        /** @type {Run[]} */
        const runs = [];
        for (const end = run + columns.runs[at]; run < end; run++) {
            const from = ready + columns.gap[run];
            const until = from + (columns.length[run] < 0 ? job.length : columns.length[run]);
            /** @type {[number, number][]} */
            const ranges = [];
            for (const last = range + columns.ranges[run]; range < last; range++) {
                ranges.push([columns.first[range], columns.count[range]]);
            }
            const outcome = index.outcomes[columns.outcome[run]];
            const gpus = columns.gpus[run] || job.gpus;
            runs.push({ready: Math.min(ready, from), from, until, gpus, outcome, ranges});
            ready = until;
        }
        const stranded = columns.unended[at] >= 0;
        /** @type {[number, number][]} */
        const waits = runs.map(each => [each.ready, each.from]);
        if (stranded) {
            waits.push([ready, ready + columns.unended[at]]);
        }
        const waited = waits.reduce((sum, [from, until]) => sum + until - from, 0);
        return {job, runs, waits, waited, stranded};
    });
}

/**
 * In the order of `replay.jobs`. A policy's are read only when they are first needed.
 * @param {Replay} replay
 * @param {number} policy
 */
function livesUnder(replay, policy) {
    replay.lives[policy] = replay.lives[policy] || readLives(replay, replay.index.policies[policy]);
    return replay.lives[policy];
}

/**
 * "node1:0-7", "node2:0,4-5" and so on.
 * @param {JobIndex} index
 * @param {[number, number][]} ranges
 * @returns {string[]}
 */
function describeNodes({nodes}, ranges) {
    /** @type {Map<string, string[]>} */
    const held = new Map();
    for (const [first, count] of ranges) {
        const after = nodes.findIndex(([base]) => base > first);
        for (let at = (after < 0 ? nodes.length : after) - 1; at < nodes.length; at++) {
            const [base, name] = nodes[at];
            const end = Math.min(first + count, nodes[at + 1] ? nodes[at + 1][0] : Infinity);
            const [low, high] = [Math.max(first, base) - base, end - 1 - base];
            if (high < low) {
                break;
            }
            held.set(name, [...held.get(name) || [], high > low ? `${low}-${high}` : `${low}`]);
        }
    }
    return [...held].map(([name, parts]) => `${name}:${parts.join(",")}`);
}

/** @type {Promise<Replay>} */
const replayLoaded = Promise.all(["usage-data", "jobs-data", "cells-data"].map(unpack))
    .then(([usage, index, cells]) => ({usage, index, cells, jobs: readJobs(index), lives: []}));
