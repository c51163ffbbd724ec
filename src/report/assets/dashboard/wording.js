// Numbers and times in words. Times are in the reader's zone.
/* global formatDuration, formatNumber */
/* exported counted, percent, sentence, timeSpan, when, whenAhead */
"use strict";

/**
 * "1 job", "48,930 jobs".
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
    const shown = formatNumber(count);
    return `${shown} ${noun}${shown === "1" ? "" : "s"}`;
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

/** @param {number} seconds */
function isToday(seconds) {
    return new Date(1000 * seconds).toDateString() === new Date().toDateString();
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
    return isToday(seconds) ? time : `${day} ${time}`;
}

/**
 * "3 Mar 14:05 to 09:00 today", where the bare time would seem to be of the other's day.
 * @param {number} from
 * @param {number} to
 */
function timeSpan(from, to) {
    const saysToday = isToday(from) !== isToday(to);
    return [from, to].map(end => when(end) + (saysToday && isToday(end) ? " today" : ""))
        .join(" to ");
}

/**
 * "14:05, in 2h 10m".
 * @param {number} seconds
 * @param {number} now
 */
function whenAhead(seconds, now) {
    return seconds < now + 1 ? "now" : `${when(seconds)}, in ${formatDuration(seconds - now)}`;
}
