// Use against budget: of all accounts, and of one.
/* global COLORS, HOUR, accountLink, addressWith, answered, ask, askUsage, chartOf, choices */
/* global counted, element, formatDuration, formatNumber, having, headline, heldChart, jobLists */
/* global legendOf, offsetOf, pager, percent, periodChooser, periodRemark, remark, section */
/* global styled, table, waitingChart, when */
/* exported accountView, budgetTable, budgetsView */
"use strict";

const ACCOUNTS_PER_PAGE = 24;

/** So small a part of a budget is no news. */
const TOLERANCE = 0.02;

/**
 * @param {number} held GPUs
 * @param {number} budget GPUs
 * @param {"waiting" | "waited" | false} owed if it is, or was, kept from what it was owed
 */
function verdict(held, budget, owed) {
    const gap = counted(Math.abs(held - budget), "GPU");
    if (Math.abs(held - budget) <= Math.max(TOLERANCE * budget, 0.005)) {
        return element("span", "on budget");
    }
    if (held > budget) {
        return styled("span", "over", `${gap} over`);
    }
    return owed ? styled("span", "owed", `${gap} under, ${owed}`) : element("span", `${gap} under`);
}

/**
 * @param {Share | undefined} share
 * @param {number} gpus of the cluster
 */
function verdictNow(share, gpus) {
    return share &&
        verdict(share.running_gpus, share.fraction * gpus, share.waiting_gpus > 0 && "waiting");
}

/**
 * An account's figures as mean GPUs, which compare with those that it holds now.
 * @param {Steps} period
 * @param {AccountUsage} account
 */
function meansOf({from, to}, {report, unallocated_gpu_hours: unallocated}) {
    const {name = "", gpu_hours: hours = 0, budget_gpu_hours: budgeted = 0,
        owed_delivered: delivered = null} = report || {};
    const [held, budget] = [hours, budgeted].map(total => total * HOUR / (to - from));
    const waited = delivered !== null && delivered < 1 - TOLERANCE;
    return {name, hours, held, budget, waited, unallocated: unallocated / hours || 0};
}

/** @returns {Map<string, Share>} */
function sharesNow() {
    /** @type {Shares} */
    const {accounts} = ask("shares", "shares").value || {accounts: []};
    return new Map(accounts.map(share => [share.path, share]));
}

/**
 * @param {Usage} usage
 * @param {number} gpus of the cluster
 */
function budgetTable(usage, gpus) {
    const shares = sharesNow();
    const rows = usage.accounts.map(account => meansOf(usage, account));
    const scale = Math.max(...rows.flatMap(row => [row.held, row.budget])) || 1;
    /** @type {(held: number, budget: number) => string} */
    const outOf = (held, budget) => `${formatNumber(held)} of ${formatNumber(budget)}`;
    return rows.length === 0 ? remark("No account has had a job yet.") :
        table(rows, row => row.name, [
            ["Account", "name", row => accountLink(row.name)],
            ["Mean GPUs, of budget", "figure", row => outOf(row.held, row.budget)],
            ["In the period", "verdict", ({held, budget, waited}) => [
                having(styled("span", "meter"),
                    {style: `--held: ${held / scale}; --budget: ${budget / scale}`}),
                verdict(held, budget, waited && "waited")]],
            ["GPU-hours", "figure", row => [formatNumber(row.hours), row.unallocated >= 0.005 &&
                element("small", ` ${percent(row.unallocated)} unallocated`)]],
            ["Holds now", "figure", ({name}) => {
                const share = shares.get(name);
                return share && outOf(share.running_gpus, share.fraction * gpus);
            }],
            ["Now", "time", row => verdictNow(shares.get(row.name), gpus)],
        ]);
}

/**
 * The accounts of one page, as a table and as charts with one scale.
 * @param {Usage} usage
 * @param {number} gpus of the cluster
 */
function accountsBelow(usage, gpus) {
    const reach = Math.max(1, ...usage.accounts.flatMap(each =>
        [Math.max(...each.held_gpus), Math.max(...each.budget_gpus)]));
    return [
        styled("p", "introduction", "Those furthest over their budgets come first. " +
            "The bar is what was held, and the mark is the budget. An account that " +
            "“waited” asked for time within its budget, and did not get it all."),
        budgetTable(usage, gpus),
        pager("skip", ACCOUNTS_PER_PAGE, offsetOf("skip") + ACCOUNTS_PER_PAGE < usage.found),
        legendOf([{name: "GPUs held", color: COLORS.first},
            {name: "Budget", color: COLORS.reference, style: "dashed"}]),
        styled("div", "multiples", ...usage.accounts.map(each =>
            heldChart(meansOf(usage, each).name, usage, each, {small: true, reach}))),
    ];
}

/** @param {NonNullable<Usage["targets"]>} targets */
function domainsSection(targets) {
    const [used, wanted, target] = [
        {name: "Part of all use", color: COLORS.first},
        {name: "Part of all demand", color: COLORS.second},
        {name: "Target", color: COLORS.reference}];
    const charts = targets.domains.map(domain => chartOf(domain.name, targets, [
        {...used, style: "filled", means: domain.received.map(part => 100 * part)},
        {...wanted, style: "plain", means: domain.demand.map(part => 100 * part)},
        {...target, style: "dashed", means: domain.demand.map(() => 100 * domain.target)},
    ], {small: true, unit: "%", reach: 100}));
    return section("domains", "Domains and their targets",
        styled("p", "introduction", "What a domain does not ask for goes to the others."),
        legendOf([used, wanted, {...target, style: "dashed"}]),
        styled("div", "multiples", ...charts));
}

/** @type {Drawer} */
function budgetsView({settings}, {now, gpus}) {
    const page = {depth: settings.depth, offset: offsetOf("skip"), limit: ACCOUNTS_PER_PAGE};
    const feed = askUsage(settings, now, page);
    const isTree = [...sharesNow().values()].some(share => share.depth > 1);
    return {title: "Budgets", parts: [
        periodChooser(settings),
        isTree && choices([
            ["Every account", addressWith({depth: "", skip: ""}), !settings.depth],
            ["Top level", addressWith({depth: 1, skip: ""}), settings.depth === "1"]]),
        section("budgets", "Use against budget",
            answered(feed, usage => [...accountsBelow(usage, gpus), periodRemark(usage)])),
        feed.value && feed.value.targets && domainsSection(feed.value.targets),
    ]};
}

/**
 * @param {Share | undefined} share
 * @param {number} gpus of the cluster
 */
function accountFacts(share, gpus) {
    const {allocation: grant, path = ""} = share || {};
    const parent = path.replace(/\/?[^/]*$/, "");
    return headline(share ? {
        "Budget": `${counted(share.fraction * gpus, "GPU")}, ${percent(share.fraction)}`,
        "Holds now": counted(share.running_gpus, "GPU"),
        "Now": verdictNow(share, gpus),
        "Waits for": counted(share.waiting_gpus, "GPU"),
        "Allocation left":
            grant && `${formatNumber(grant.balance)} of ${counted(grant.gpu_hours, "GPU-hour")}`,
        "Runs out": grant && grant.runs_out !== null && when(grant.runs_out),
        "Part of": parent && accountLink(parent),
    } : {});
}

/** @param {Usage} usage */
function accountPeriod(usage) {
    const {report} = usage.whole;
    if (!report) {
        return [remark("It had neither a budget nor a job in this period.")];
    }
    const {hours, held, budget, waited, unallocated} = meansOf(usage, usage.whole);
    return [
        headline({
            "In the period": verdict(held, budget, waited && "waited"),
            "GPU-hours, of budget":
                `${formatNumber(hours)} of ${formatNumber(report.budget_gpu_hours)}`,
            "Unallocated": unallocated >= 0.005 && percent(unallocated),
            "Jobs started": formatNumber(report.jobs),
            "Median wait": report.wait_s && formatDuration(report.wait_s.p50),
        }),
        heldChart("GPUs held", usage, usage.whole), waitingChart(usage), periodRemark(usage),
    ];
}

/** @type {Drawer} */
function accountView({subject: account, settings}, {now, gpus}) {
    const feed =
        askUsage(settings, now, {account, offset: offsetOf("skip"), limit: ACCOUNTS_PER_PAGE});
    const {report = null} = feed.value ? feed.value.whole : {};
    const path = report ? report.name : account;
    return {title: `Account ${path}`, parts: [
        accountFacts(sharesNow().get(path), gpus),
        periodChooser(settings),
        section("use", "Use against budget", answered(feed, accountPeriod)),
        feed.value && feed.value.found > 0 &&
            section("budgets", "Accounts within it", ...accountsBelow(feed.value, gpus)),
        ...jobLists({account}, now),
    ]};
}
