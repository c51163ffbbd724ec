// The period that the reader has chosen, and charts of the usage in it.
/* global DAY, HOUR, MINUTE, addressWith, ask, choices, field, formatDuration, keyed, lineFigure */
/* global remark, styled, timeSpan */
/* exported COLORS, askUsage, chartOf, heldChart, periodChooser, periodRemark, waitingChart */
"use strict";

/** The past changes slowly, and is costly to read. */
const USAGE_REFRESH_MS = 15000;

/** The numbers that page.css has for a few series, and for what they are measured against. */
const COLORS = {first: 10, second: 11, third: 13, reference: 14};

/** Each begins on a whole step of its charts, so that their past stays still as time goes on. */
const PERIODS = [
    {name: "hour", label: "Last hour", length: HOUR, step: MINUTE / 2},
    {name: "day", label: "Day", length: DAY, step: 10 * MINUTE},
    {name: "week", label: "Week", length: 7 * DAY, step: 2 * HOUR},
    {name: "month", label: "30 days", length: 30 * DAY, step: 6 * HOUR},
    {name: "quarter", label: "90 days", length: 90 * DAY, step: DAY},
];

/** @param {Address["settings"]} settings */
function chosenPeriod({period, from, to}) {
    return from || to ? undefined : PERIODS.find(each => each.name === period) || PERIODS[1];
}

/**
 * The reader's midnight at the start of a date such as 2026-03-01, or so many days later.
 * @param {string | undefined} date
 * @param {number} later
 */
function midnightOf(date, later) {
    const midnight = new Date(`${date}T00:00`);
    return midnight.setDate(midnight.getDate() + later) / 1000 || date;
}

/**
 * @param {Address["settings"]} settings
 * @param {number} now
 * @param {Settings} query the rest of that of GET /v1/usage
 * @returns {Feed<Usage>}
 */
function askUsage(settings, now, query) {
    const period = chosenPeriod(settings);
    const bounds = period ? {from: Math.ceil((now - period.length) / period.step) * period.step} :
        {from: midnightOf(settings.from, 0), to: midnightOf(settings.to, 1)};
    return ask("usage", "usage", {...bounds, ...query}, USAGE_REFRESH_MS);
}

/** @param {Address["settings"]} settings */
function periodChooser(settings) {
    return styled("form", "filters",
        choices(PERIODS.map(each => [each.label, addressWith({period: each.name, from: "", to: ""}),
            each === chosenPeriod(settings)])),
        field("First day", "from", "date"), field("Last day", "to", "date"));
}

/** @param {Usage} usage */
function periodRemark({from, to, step, notes}) {
    return remark(`From ${timeSpan(from, to)}. Charts show means over `,
        `${formatDuration(step)}. `, notes.join(" "));
}

/**
 * @param {string} title
 * @param {Steps} steps
 * @param {Line[]} lines
 * @param {Partial<Lines>} options
 */
function chartOf(title, {from, to, step}, lines, options = {}) {
    /** @type {[number, number][]} */
    const offsets = [];
    for (let time = from; time < to; time += step) {
        const ahead = -MINUTE * new Date(1000 * time).getTimezoneOffset();
        if (offsets.length === 0 || offsets[offsets.length - 1][1] !== ahead) {
            offsets.push([time, ahead]);
        }
    }
    const period = {begin: from, end: to, offsets};
    return keyed(title, lineFigure({title, unit: "", reach: 1, period, step, lines, ...options}));
}

/**
 * @param {string} title
 * @param {Steps} steps
 * @param {AccountUsage} account
 * @param {Partial<Lines>} options
 */
function heldChart(title, steps, account, options = {}, limit = "Budget") {
    return chartOf(title, steps, [
        {name: "Held", color: COLORS.first, style: "filled", means: account.held_gpus},
        {name: limit, color: COLORS.reference, style: "dashed", means: account.budget_gpus},
    ], options);
}

/** @param {Usage} usage */
function waitingChart(usage) {
    const {wanted_gpus: wanted, held_gpus: held} = usage.whole;
    const means = wanted.map((gpus, step) => Math.max(0, gpus - held[step]));
    return chartOf("GPUs waited for", usage,
        [{name: "Waited for", color: COLORS.second, style: "filled", means}]);
}
