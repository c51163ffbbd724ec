// What accounts wanted, were owed and held: as charts, and week by week.
/* global DAY, element, formatMoment, formatNumber, legendOf, lineFigure, linkTo, remarkOf */
/* global styled, tableOf */
/* exported accountView, drawAccountCharts, weekOf, weekView */
"use strict";

/** The colours of `color` in html_page.h that no policy has. */
const [GREY, REFERENCE, UNALLOCATED] = [9, 14, 5];

/**
 * Weeks are those in which owed time is settled, and count from 1.
 * @param {Usage} usage
 * @param {number} week
 */
function weekOf({period}, week) {
    const from = period.begin + (week - 1) * 7 * DAY;
    const day = period.offsets ? formatMoment(period, from).slice(0, 10) : `day ${(week - 1) * 7}`;
    return {from, until: Math.min(from + 7 * DAY, period.end), name: `Week ${week}, from ${day}`};
}

/**
 * Every policy's chart of an account has the same scale.
 * @param {Usage} usage
 * @param {AccountHistory} account
 * @param {number} policy
 * @returns {Lines}
 */
function accountChart({period, step, policies, weeks}, account, policy) {
    const use = account.under[policy];
    const peaks = account.under.map(each => Math.max(...each.owed, ...each.held));
    /** @type {Line[]} */
    const lines = [
        {name: "Wanted", color: GREY, style: "filled", means: use.wanted, mayOverflow: true},
        {name: "Held", color: policies[policy].color, style: "filled", means: use.held},
        {name: "Owed", color: REFERENCE, style: "dashed", means: use.owed},
    ];
    if (use.unallocated.some(Boolean)) {
        const means = use.unallocated;
        lines.push({name: "Unallocated", color: UNALLOCATED, style: "plain", means});
    }
    const reach = 1.1 * Math.max(...peaks);
    const links = {weeks, prefix: `account=${account.id}&`};
    return {title: account.name, unit: "", period, step, reach, links, lines};
}

/**
 * Fills each policy's place for small charts, and links the names in its table, which has the same
 * accounts in the same order.
 * @param {Usage} usage
 */
function drawAccountCharts(usage) {
    document.querySelectorAll("#accounts .multiples").forEach((place, policy) => {
        const charts = usage.accounts.filter(account => account.charted)
            .map(account => ({...accountChart(usage, account, policy), small: true, maxSteps: 70}));
        const lines = new Map(charts.flatMap(chart => chart.lines).map(line => [line.name, line]));
        place.before(legendOf([...lines.values()]));
        place.append(...charts.map(lineFigure));
        const panel = /** @type {Element} */ (place.closest(".panel"));
        panel.querySelectorAll("tbody th").forEach((cell, row) => {
            const {id, name} = usage.accounts[row];
            cell.replaceChildren(linkTo({account: id}, name));
        });
    });
}

const SETTLEMENT_HEADINGS = ["Delivered", "Short", "Owed", "Got"];

/**
 * @param {AccountUse} use
 * @param {number} week
 */
function settlementOf(use, week) {
    const [owed, got] = [use.owedByWeek[week - 1], use.gotByWeek[week - 1]];
    const short = Math.max(0, owed - got);
    const percent = (100 * (1 - short / owed)).toFixed(1);
    const isNearlyAll = percent === "100.0" && formatNumber(short) !== "0";
    const delivered = isNearlyAll ? ">99.9%" : owed > 0 ? `${percent}%` : "-";
    return {short, cells: [delivered, ...[short, owed, got].map(formatNumber)]};
}

/**
 * @param {Usage} usage
 * @param {Query} query
 * @param {string} name
 * @returns {Node[]}
 */
function accountView(usage, {account: id, week, policy}, name) {
    const heading = element("h3", `Account ${name}, under ${usage.policies[policy].name}`);
    const account = usage.accounts.find(each => each.id === id);
    if (!account) {
        return [heading, remarkOf("The page has no room for this account's history.")];
    }
    const marked = week === undefined ? {} : {shadedFrom: weekOf(usage, week).from,
        shadedUntil: weekOf(usage, week).until};
    const figure = lineFigure({...accountChart(usage, account, policy), title: "GPUs", ...marked});
    const weeks = Array.from({length: usage.weeks}, (_, index) => index + 1)
        .filter(each => week === undefined || each === week)
        .map(each => ({week: each, ...settlementOf(account.under[policy], each)}));
    const worst = Math.max(...weeks.map(each => each.short));
    const rows = weeks.map(({week: each, short, cells: [delivered, ...hours]}) => [
        linkTo({account: id, week: each}, weekOf(usage, each).name),
        short > 0 && short === worst && !week ? styled("b", "worst", delivered) : delivered,
        ...hours,
    ]);
    return [heading, figure, tableOf("weeks", ["GPU-hours in", ...SETTLEMENT_HEADINGS], rows)];
}

/**
 * The accounts that wanted GPUs in a week, those that went shortest first.
 * @param {Usage} usage
 * @param {number} week
 * @param {number} policy
 * @returns {Node[]}
 */
function weekView(usage, week, policy) {
    const rows = usage.accounts.filter(account => account.under[policy].owedByWeek[week - 1] > 0)
        .map(account => ({account, ...settlementOf(account.under[policy], week)}))
        .sort((one, other) => other.short - one.short)
        .map(({account, cells}) => [linkTo({account: account.id, week}, account.name), ...cells]);
    return [
        element("h3", `${weekOf(usage, week).name}, under ${usage.policies[policy].name}`),
        tableOf("weeks", ["GPU-hours of", ...SETTLEMENT_HEADINGS], rows),
    ];
}
