// The first view: what needs attention, and the head of each other view.
/* global addressOf, answered, ask, askUsage, budgetTable, counted, formatNumber, gpuFacts */
/* global gpuMap, headline, heldChart, jobTable, link, listOf, nodeTroubles, periodRemark */
/* global remark, section, serviceTable, serviceTroubles, styled, waitingChart */
/* exported overview */
"use strict";

/** How many of each it shows. */
const HEADS = {nodes: 32, troubledNodes: 8, jobs: 8, accounts: 12};

/**
 * @param {string} address
 * @param {string} words
 */
function onward(address, words) {
    return styled("p", "pager", link(address, words));
}

/**
 * @param {Service[]} services
 * @param {number} now
 */
function attentionSection(services, now) {
    /** @type {Feed<Gpus>} */
    const feed = ask("troubles", "gpus", {troubled: 1, limit: HEADS.troubledNodes});
    return section("attention", "Needs attention", answered(feed, ({nodes, jobs, found}) => [
        listOf([...services.flatMap(service => serviceTroubles(service, now)),
            ...nodes.flatMap(node => nodeTroubles(node, jobs, now))]) || remark("Nothing."),
        found > nodes.length &&
            onward(addressOf("nodes", "", {troubled: 1}), `All ${counted(found, "such node")}`),
    ]));
}

/** @type {Drawer} */
function overview(_, {now, gpus, jobs}) {
    /** @type {Feed<Gpus>} */
    const map = ask("gpus", "gpus", {limit: HEADS.nodes});
    /** @type {Feed<Service[]>} */
    const services = ask("services", "services");
    /** @type {Feed<Queue>} */
    const queue = ask("waiting", "queue", {limit: HEADS.jobs});
    const day = askUsage({}, now, {limit: HEADS.accounts});
    const title = map.value && `${formatNumber(map.value.gpus.held)} of ${counted(gpus, "GPU")}`;
    return {title: title ? `${title} in use` : "Overview", parts: [
        headline({
            "Jobs running": formatNumber(jobs.running + jobs.stopping),
            "Jobs waiting": formatNumber(jobs.pending),
            ...map.value && gpuFacts(map.value.gpus),
        }),
        attentionSection(services.value || [], now),
        section("gpus", "GPUs", answered(map, page => [...gpuMap(page),
            page.found > HEADS.nodes &&
                onward(addressOf("nodes"), `All ${counted(page.found, "node")}`)])),
        section("waiting", "Next to start", answered(queue, head =>
            [jobTable("waiting", head, now), onward(addressOf("jobs"), "All jobs")])),
        services.value && services.value.length > 0 &&
            section("services", "Services", answered(services, all => [serviceTable(all)])),
        section("budgets", "Budgets over the last day", answered(day, usage => [
            budgetTable(usage, gpus),
            onward(addressOf("accounts"), "All budgets, for any period")])),
        section("activity", "The last day", answered(day, usage => [
            heldChart("GPUs in use", usage, usage.whole, {reach: gpus}, "All budgets"),
            waitingChart(usage), periodRemark(usage)])),
    ]};
}
