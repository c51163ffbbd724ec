// Times as the page's writer would put them, whatever zone the reader is in. All are in seconds.
/* global Dygraph */
/* exported DAY, formatMoment, formatDuration, timeTicks */
"use strict";

/**
 * The time that a chart covers. A dated one has Unix times, and `offsets`: each moment from which
 * the wall clock is so far ahead of UTC. Any other is shown as the time since `begin`.
 * @typedef {{begin: number, end: number, offsets?: [from: number, ahead: number][]}} Period
 */

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** @param {number} value */
function twoDigits(value) {
    return String(Math.floor(value)).padStart(2, "0");
}

/**
 * @param {[number, number][]} offsets
 * @param {number} when
 */
function offsetAt(offsets, when) {
    return offsets.reduce((last, [from, ahead]) => from <= when ? ahead : last, offsets[0][1]);
}

/**
 * "2024-03-01 14:05:00" or "3d 04:05:06".
 * @param {Period} period
 * @param {number} when
 * @returns {string}
 */
function formatMoment({begin, offsets}, when) {
    if (offsets) {
        const wall = new Date(1000 * (when + offsetAt(offsets, when)));
        return wall.toISOString().slice(0, -5).replace("T", " ");
    }
    const since = Math.abs(when - begin);
    const time = [since / HOUR % 24, since / MINUTE % 60, since % 60].map(twoDigits).join(":");
    return `${when < begin ? "-" : ""}${Math.floor(since / DAY)}d ${time}`;
}

/**
 * As duration_rough() has it: "45s", "3h 05m", "12d 4h".
 * @param {number} length
 */
function formatDuration(length) {
    const seconds = Math.round(length);
    if (seconds < MINUTE) {
        return `${seconds}s`;
    }
    if (seconds < HOUR) {
        return `${Math.floor(seconds / MINUTE)}m ${twoDigits(seconds % 60)}s`;
    }
    const minutes = Math.round(seconds / MINUTE);
    if (minutes < DAY / MINUTE) {
        return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
    }
    const hours = Math.round(seconds / HOUR);
    return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/**
 * "1d12h", or "0".
 * @param {number} since
 */
function elapsedLabel(since) {
    const counts = [since / DAY, since / HOUR % 24, since / MINUTE % 60, since % 60];
    const parts = counts.map(Math.floor).map((count, unit) => count ? count + "dhms"[unit] : "");
    return parts.join("") || "0";
}

/**
 * @param {number} begin
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @returns {Tick[]}
 */
function elapsedTicks(begin, low, high, most) {
    const shortest = (high - low) / most;
    const days = 10 ** Math.floor(Math.log10(Math.max(1, shortest / DAY)));
    const steps = [
        ...[1, MINUTE].flatMap(unit => [1, 2, 5, 15, 30].map(count => count * unit)),
        ...[1, 2, 3, 6, 12].map(count => count * HOUR),
        ...[1, 2, 5, 10].map(count => count * days * DAY),
    ];
    const step = /** @type {number} */ (steps.find(each => each >= shortest));
    const ticks = [];
    for (let since = Math.ceil((low - begin) / step) * step; begin + since <= high; since += step) {
        ticks.push({v: begin + since, label: elapsedLabel(since)});
    }
    return ticks;
}

/**
 * Round moments between `low` and `high`, for an axis of this many pixels.
 * @param {Period} period
 * @param {number} low
 * @param {number} high
 * @param {number} pixels
 * @returns {Tick[]}
 */
function timeTicks({begin, offsets}, low, high, pixels) {
    // A small chart would otherwise have one date, which gives no scale.
    const pixelsPerLabel = offsets && pixels < 250 ? 42 : 62;
    if (!offsets) {
        return elapsedTicks(begin, low, high, Math.max(1, pixels / pixelsPerLabel));
    }
    // dygraphs knows only UTC and the reader's zone, so it is given the wall clock as UTC.
    /** @type {Record<string, unknown>} */
    const options =
        {pixelsPerLabel, labelsUTC: true, axisLabelFormatter: Dygraph.dateAxisLabelFormatter};
    const [from, until] = [low, high].map(when => 1000 * (when + offsetAt(offsets, when)));
    return Dygraph.dateTicker(from, until, pixels, name => options[name]).map(({v, label}) => {
        const wall = v / 1000;
        return {v: wall - offsetAt(offsets, wall - offsetAt(offsets, wall)), label};
    });
}
