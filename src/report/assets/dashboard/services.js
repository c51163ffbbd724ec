// What each service needs and has, and why one is short.
/* global COLORS, accountLink, addressOf, answered, ask, askUsage, chartOf, counted, formatNumber */
/* global headline, link, listOf, mark, periodChooser, periodRemark, remark, section, table */
/* global when, whenAhead */
/* exported serviceTable, serviceTroubles, serviceView, servicesView */
"use strict";

/** @param {Service} service */
function serviceLink({name}) {
    return link(addressOf("services", name), name);
}

/**
 * Only a service that is short is asked why, since that takes a forecast.
 * @param {Service} service
 * @param {number} now
 * @returns {Part[][]}
 */
function serviceTroubles(service, now) {
    const missing = service.demand_gpus - service.ready_gpus;
    const troubles = [];
    if (missing > 0) {
        /** @type {ServiceWhy | undefined} */
        const why = ask(`why ${service.name}`, `services/${service.name}/why`).value;
        const end = why && (why.until === null ? "No end to this can be foreseen." :
            `It should have them all at ${whenAhead(why.until, now)}.`);
        troubles.push([serviceLink(service), ` is ${counted(missing, "GPU")} short. `,
            why && why.short_gpus > 0 && [...why.causes, end].join(" ")]);
    }
    if (service.traffic && service.traffic.stale) {
        troubles.push([serviceLink(service), " has no good reading of its traffic."]);
    }
    return troubles;
}

/** @param {Service[]} services */
function serviceTable(services) {
    return services.length === 0 ? remark("The cluster file names none.") :
        table(services, service => service.name, [
            ["Service", "name", service => [serviceLink(service), " ",
                service.ready_gpus < service.demand_gpus && mark("short")]],
            ["GPUs needed", "figure", service => formatNumber(service.demand_gpus)],
            ["Ready", "figure", service => formatNumber(service.ready_gpus)],
            ["Held", "figure", service => formatNumber(service.held_gpus)],
            ["Forecast", "figure", service => formatNumber(service.forecast_gpus)],
            ["Peak", "figure", service => formatNumber(service.peak_gpus)],
            ["Failures", "figure", service => formatNumber(service.failures)],
        ]);
}

/** @type {Drawer} */
function servicesView(_, {now}) {
    /** @type {Feed<Service[]>} */
    const feed = ask("services", "services");
    return {title: "Services", parts: [section("services", "Now", answered(feed, services => [
        serviceTable(services),
        listOf(services.flatMap(service => serviceTroubles(service, now))),
        remark("A service holds more than is ready while replicas warm up or stop. The forecast " +
            "is what its curve or its traffic asks for now, and the peak is the most that it " +
            "is expected to need."),
    ]))]};
}

/** @param {Usage} usage */
function serviceChart(usage) {
    const past = /** @type {NonNullable<Usage["service"]>} */ (usage.service);
    return [chartOf("GPUs", usage, [
        {name: "Ready", color: COLORS.first, style: "filled", means: past.ready_gpus},
        {name: "Held", color: COLORS.second, style: "plain", means: past.held_gpus},
        {name: "Needed", color: COLORS.reference, style: "dashed", means: past.demand_gpus},
    ]), periodRemark(usage)];
}

/** @param {Service} service */
function serviceFacts({correction, traffic, account, ...service}) {
    return headline({
        "Needs": counted(service.demand_gpus, "GPU"),
        "Ready": formatNumber(service.ready_gpus),
        "Held": formatNumber(service.held_gpus),
        "Demand corrected":
            correction && (correction.until ? `until ${when(correction.until)}` : "with no end"),
        "Traffic": traffic && traffic.rate !== null && formatNumber(traffic.rate),
        "Failures": formatNumber(service.failures),
        "Account": account && accountLink(account),
    });
}

/** @param {Service} service */
function replicaTable({replicas}) {
    return replicas.length === 0 ? remark("None.") : table(replicas, replica => replica.run, [
        ["On", "name", replica => replica.placement],
        ["State", "name", replica => replica.state],
        ["Started", "time", replica => when(replica.started)],
        ["Port", "figure", replica => String(replica.port || "none")],
    ]);
}

/** @type {Drawer} */
function serviceView({subject, settings}, {now}) {
    /** @type {Feed<Service>} */
    const feed = ask("service", `services/${encodeURIComponent(subject)}`);
    return {title: `Service ${subject}`, parts: [answered(feed, service => [
        serviceFacts(service),
        section("why", "Where it stands",
            listOf(serviceTroubles(service, now)) || remark("It has all that it needs.")),
        periodChooser(settings),
        section("past", "Demand and supply",
            answered(askUsage(settings, now, {service: subject, limit: 0}), serviceChart)),
        section("replicas", "Replicas", replicaTable(service)),
    ])]};
}
