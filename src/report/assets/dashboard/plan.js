// The coming day, as the scheduler means to spend it.
/* global COLORS, accountLink, addressOf, addressWith, answered, ask, chartOf, choices, element */
/* global field, formatNumber, having, headline, link, offsetOf, pager, remark, section, sentence */
/* global styled, table, timeSpan, when */
/* exported planView */
"use strict";

const PLANNED_PER_PAGE = 25;
const PLAN_REFRESH_MS = 10000;

/**
 * @param {PlanOutline} plan
 * @param {number} gpus of the cluster
 */
function planChart(plan, gpus) {
    const {service_gpus: services, running_gpus: running, coming_gpus: coming} = plan;
    const all = coming.map((held, step) => held + running[step] + services[step]);
    return chartOf("GPUs planned", plan, [
        {name: "In all", color: COLORS.first, style: "filled", means: all},
        {name: "Jobs that run now", color: COLORS.second, style: "plain", means: running},
        {name: "Services", color: COLORS.third, style: "plain", means: services},
        {name: "Cluster", color: COLORS.reference, style: "dashed", means: all.map(() => gpus)},
    ]);
}

/**
 * @param {PlanOutline} plan
 * @param {boolean} leftOut
 */
function planTable({jobs, from, to}, leftOut) {
    /** @type {(time: Time | undefined) => number} */
    const across = time => Math.max(0, Math.min(((time || to) - from) / (to - from), 1));
    /** @type {[string, string, (job: PlannedJob) => Part | Part[]][]} */
    const columns = leftOut ? [["Why", "prose", job => sentence(job.reason || "not known")]] : [
        ["GPUs", "figure", job => formatNumber(job.gpus || 0)],
        ["Start", "time", job => when(job.from || from)],
        ["End", "time", ({until, predicted}) =>
            until ? `${predicted ? "about " : ""}${when(until)}` : "not known"],
        [timeSpan(from, to), "span", job => having(styled("span", "stay"),
            {style: `--from: ${across(job.from)}; --until: ${across(job.until)}`})],
    ];
    return jobs.length === 0 ? remark("None.") : table(jobs, job => job.id, [
        ["Job", "name",
            ({label, name}) => link(addressOf("jobs", label), element("b", label), " ",
                name === label ? "" : name)],
        ["User", "name", job => link(addressOf("jobs", "", {user: job.user}), job.user)],
        ["Account", "name", job => accountLink(job.account)],
        ...columns,
    ]);
}

/** @type {Drawer} */
function planView({settings: {list = "coming", search}}, {gpus}) {
    const offset = offsetOf("skip");
    /** @type {Feed<PlanOutline>} */
    const feed = ask("plan", "plan/outline", {list, search, offset, limit: PLANNED_PER_PAGE},
        PLAN_REFRESH_MS);
    const lists = [["coming", "To start"], ["running", "Running"], ["left_out", "Left out"]];
    return {title: "The coming day", parts: [answered(feed, plan => [
        headline({
            "Planned until": when(plan.to),
            "Jobs that finish": formatNumber(plan.jobs_finished),
            "Jobs left out": formatNumber(plan.jobs_left_out),
        }),
        section("day", "How full the cluster will be", planChart(plan, gpus),
            remark("The plan is made afresh as jobs come and go. For a job with no time limit it " +
                "guesses a length, so the starts behind that job are guesses too.")),
        section("planned", "Jobs",
            styled("form", "filters",
                choices(lists.map(([name, label]) =>
                    [label, addressWith({list: name, skip: ""}), name === list])),
                field("Number, name, user or account", "search")),
            planTable(plan, plan.jobs.some(job => job.reason)),
            pager("skip", PLANNED_PER_PAGE, offset + PLANNED_PER_PAGE < plan.found)),
    ])]};
}
