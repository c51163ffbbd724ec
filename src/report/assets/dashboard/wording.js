// Numbers and times in words. Times are in the reader's zone.
/* global formatDuration, formatNumber */
/* exported counted, percent, sentence, when, whenAhead */
"use strict";

/**
 * "1 job", "48,930 jobs".
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
    return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} part */
function percent(part) {
    return `${formatNumber(100 * part)}%`;
}

/**
 * One of the API's errors, which are written to follow a colon.
 * @param {string} words
 */
function sentence(words) {
    return `${words.startsWith("mete") ? words : words[0].toUpperCase() + words.slice(1)}.`;
}

/**
 * "14:05" today, and "3 Mar 14:05" on other days.
 * @param {number} seconds
 */
function when(seconds, toTheSecond = false) {
    const [date, today] = [new Date(1000 * seconds), new Date()];
    const time = date.toTimeString().slice(0, toTheSecond ? 8 : 5);
    const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
    const day = date.toLocaleDateString("en-GB", {day: "numeric", month: "short", year});
    return date.toDateString() === today.toDateString() ? time : `${day} ${time}`;
}

/**
 * "14:05, in 2h 10m".
 * @param {number} seconds
 * @param {number} now
 */
function whenAhead(seconds, now) {
    return seconds < now + 1 ? "now" : `${when(seconds)}, in ${formatDuration(seconds - now)}`;
}
