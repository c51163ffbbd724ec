// Keeps the API's answers current, for as long as the page shows them. A view says what it needs by
// calling ask() as it is drawn, and is drawn again whenever an answer arrives.
/* global queryOf */
/* exported ask, daemonTime, forgetAnswers, isLoading, oldestAnswerTime, refreshFeeds */
/* exported whileAsking */
"use strict";

const REFRESH_MS = 3000;
const STATUS_PATIENCE_MS = 10000;
const PATIENCE_MS = 60000;

/** A question that is slow to answer keeps a worker busy for only a tenth of the time. */
const REST_PER_ANSWER = 9;

/**
 * `value` is the last good answer, perhaps to an earlier `url`, and `at` is when it was asked for.
 * `fault` says why the latest request failed. A feed is `current` once its `url` has been answered.
 * @template T
 * @typedef {{url: string, pause: number, due: number, current: boolean, at: number, value?: T,
 *            fault?: string, request?: AbortController}} Feed
 */

/** @type {Map<string, Feed<any>>} */
const feeds = new Map();

/** @type {Set<string>} */
const asked = new Set();

/**
 * While a changed question is on its way the feed keeps its last answer, so the page does not jump.
 * @param {string} name of the part of the view that asks
 * @param {string} path
 * @param {Settings} query
 * @returns {Feed<any>}
 */
function ask(name, path, query = {}, pause = REFRESH_MS) {
    const url = `v1/${path}${queryOf(query)}`;
    const feed = feeds.get(name) || {url, pause, due: 0, current: false, at: 0};
    if (feed.url !== url) {
        abandon(feed);
        Object.assign(feed, {url, due: 0, current: false});
    }
    feeds.set(name, feed);
    asked.add(name);
    return feed;
}

/** @param {Feed<unknown>} feed */
function abandon(feed) {
    if (feed.request) {
        feed.request.abort();
    }
    feed.request = undefined;
}

/** Drops every feed but the status, and those that are named. */
function forgetAnswers(kept = new Set()) {
    for (const [name, feed] of feeds) {
        if (name !== "status" && !kept.has(name)) {
            abandon(feed);
            feeds.delete(name);
        }
    }
}

/**
 * Calls `draw`, and drops the feeds that it no longer asks for.
 * @param {() => void} draw
 */
function whileAsking(draw) {
    asked.clear();
    draw();
    forgetAnswers(asked);
}

/**
 * An answer that refuses the question also voids the one before it.
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<{value?: unknown, fault?: string}>}
 */
async function request(url, signal) {
    try {
        const answer = await fetch(url, {signal});
        const body = await answer.json();
        if (answer.ok) {
            return {value: body, fault: undefined};
        }
        return answer.status < 500 ? {value: undefined, fault: body.error} : {fault: body.error};
    } catch (failure) {
        return {fault: "mete is not answering"};
    }
}

/**
 * @param {Feed<unknown>} feed
 * @param {number} patience
 * @param {() => void} onAnswer
 */
async function refresh(feed, patience, onAnswer) {
    const giveUp = feed.request = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), patience);
    const began = Date.now();
    const outcome = await request(feed.url, giveUp.signal);
    clearTimeout(timer);
    if (feed.request === giveUp) {
        const rest = outcome.fault ? 0 : REST_PER_ANSWER * (Date.now() - began);
        const due = Date.now() + Math.max(feed.pause, Math.min(rest, PATIENCE_MS));
        const at = outcome.fault ? feed.at : began;
        Object.assign(feed, outcome, {request: undefined, current: true, due, at});
        onAnswer();
    }
}

/** @param {() => void} onAnswer */
function refreshFeeds(onAnswer) {
    for (const [name, feed] of feeds) {
        if (!feed.request && feed.due <= Date.now()) {
            refresh(feed, name === "status" ? STATUS_PATIENCE_MS : PATIENCE_MS, onAnswer);
        }
    }
}

/**
 * The daemon's time, in seconds, at a moment of the reader's clock, which may be wrong.
 * @param {number} milliseconds
 */
function daemonTime(milliseconds) {
    const {value, at} = /** @type {Feed<Status>} */ (feeds.get("status"));
    return /** @type {Status} */ (value).now + (milliseconds - at) / 1000;
}

/** When the oldest of the answers about the present was true. */
function oldestAnswerTime() {
    const present = [...feeds.values()].filter(feed => feed.value && feed.pause === REFRESH_MS);
    return daemonTime(Math.min(...present.map(feed => feed.at)));
}

function isLoading() {
    return [...feeds.values()].some(feed => !feed.current);
}
