// Who holds each GPU. A tile has its account's colour and initials, and leads to its job.
/* global accountLink, addressOf, answered, ask, counted, element, field, formatNumber, having */
/* global headline, keyed, link, listOf, mark, offsetOf, pager, present, remark, section, styled */
/* global when */
/* exported gpuFacts, gpuMap, nodeTroubles, nodesView */
"use strict";

const NODES_PER_PAGE = 96;

/**
 * Neighbouring GPUs that have the same holder. `use` is a class in dashboard.css.
 * @typedef {{use: string, words: string, count: number, job?: Holder, service?: string}} Tile
 */

/**
 * The numbers that page.css has for categories.
 * @param {Holder} job
 */
function colorOf({account_number: number}) {
    const index = Math.max(0, number) % 24;
    return String(index < 9 ? index : index + 6);
}

/**
 * Two or three characters for each account, all different.
 * @param {string[]} paths
 */
function initialsOf(paths) {
    /** @type {Map<string, string>} */
    const initials = new Map();
    for (const path of paths) {
        const [first = "?", ...rest] = path.replace(/\/\(own\)$/, "").replace(/.*\//, "");
        const taken = [...initials.values()];
        const candidates = [...rest, ""].map(letter => first + letter);
        const unused = candidates.find(each => !taken.includes(each));
        initials.set(path, unused || `${first}${initials.size}`);
    }
    return initials;
}

/**
 * @param {ClusterNode} node
 * @param {Gpu} gpu
 * @param {Gpus["jobs"]} jobs
 * @returns {Tile}
 */
function tileOf(node, gpu, jobs) {
    const job = jobs[String(gpu.job)];
    if (gpu.service) {
        return {use: "service", words: `service ${gpu.service}`, count: 1, service: gpu.service};
    }
    if (job) {
        const words = `job ${job.label} ${job.name}, ${job.user}, ${job.account}`;
        return {use: "held", words: words + (job.idle ? ", idle" : ""), count: 1, job};
    }
    if (gpu.foreign.length > 0 && !gpu.reason) {
        return {use: "foreign", words: "in use outside mete", count: 1};
    }
    const free = node.state === "up" && !gpu.reason;
    return {use: free ? "free" : "unavailable", words: free ? "free" : "out of service", count: 1};
}

/**
 * How many of its GPUs make a row.
 * @param {ClusterNode} node
 */
function rowLength({gpus}) {
    return gpus.length > 32 ? 16 : Math.min(gpus.length, 8);
}

/**
 * @param {ClusterNode} node
 * @param {Gpus["jobs"]} jobs
 */
function tilesOf(node, jobs) {
    /** @type {Tile[]} */
    const tiles = [];
    node.gpus.map(gpu => tileOf(node, gpu, jobs)).forEach((tile, index) => {
        const last = index % rowLength(node) > 0 && tiles[tiles.length - 1];
        if (last && last.words === tile.words && tile.use !== "free") {
            last.count++;
        } else {
            tiles.push(tile);
        }
    });
    return tiles;
}

/**
 * @param {Tile} tile
 * @param {Map<string, string>} initials
 * @param {boolean} roomy whether it has room for more than initials
 */
function drawTile({use, words, count, job, service}, initials, roomy) {
    const label = `${counted(count, "GPU")}: ${words}`;
    const inside = job ? [element("b", initials.get(job.account) || ""),
        (roomy || count > 2) && ` ${job.name}`, roomy && job.idle && mark(" idle"),
        roomy && element("small", ` ${job.user}`)] : [service || (roomy && words)];
    const address = job ? addressOf("jobs", job.label) : service && addressOf("services", service);
    const tile = address ? link(address, ...inside) :
        having(element("span", ...present(inside)), {role: "img"});
    return keyed(job ? job.label : use, having(tile, {
        "class": `tile ${use}`, "title": label, "style": `--gpus: ${count}`,
        "aria-label": `${tile.textContent} (${label})`,
        ...job && {"data-color": colorOf(job)},
    }));
}

/**
 * @param {Gpus} page
 * @param {Map<string, string>} initials
 */
function drawKey({jobs}, initials) {
    const holders = new Map(Object.values(jobs).map(job => [job.account, job]));
    const accounts = [...initials].map(([path, letters]) => keyed(path, element("li",
        having(styled("b", "tile held", letters),
            {"data-color": colorOf(/** @type {Holder} */ (holders.get(path)))}),
        accountLink(path))));
    const others = [["service", "service"], ["free", "free"], ["unavailable", "out of service"],
        ["foreign", "outside mete"]];
    return styled("ul", "key", ...accounts,
        ...others.map(([use, words]) => element("li", styled("b", `tile ${use}`), words)));
}

/** @param {Gpus} page */
function gpuMap(page) {
    const accounts = new Set(Object.values(page.jobs).map(job => job.account));
    const initials = initialsOf([...accounts].sort());
    const few = page.nodes.length <= 2;
    const nodes = page.nodes.map(node => {
        const roomy = few && rowLength(node) <= 8;
        const tiles = tilesOf(node, page.jobs).map(tile => drawTile(tile, initials, roomy));
        return keyed(node.name, styled("div", roomy ? "node roomy" : "node",
            element("h3", node.name, " ", node.state === "up" ? "" : mark(node.state)),
            having(styled("div", "tiles", ...tiles), {style: `--across: ${rowLength(node)}`})));
    });
    return nodes.length === 0 ? [remark("None.")] :
        [drawKey(page, initials), styled("div", few ? "" : "nodes", ...nodes)];
}

/**
 * What is wrong with a node, each with its whole reason.
 * @param {ClusterNode} node
 * @param {Gpus["jobs"]} jobs
 * @param {number} now
 * @returns {Part[][]}
 */
function nodeTroubles({name, state, reason, gpus, drains}, jobs, now) {
    /** @type {(why: string | null) => string} */
    const because = why => why ? `: ${why}` : ".";
    const ofNode = drains.filter(drain => drain.gpu === null);
    const begun = ofNode.find(drain => (drain.from || 0) <= now);
    const until = begun && begun.until ? ` until ${when(begun.until)}` : "";
    const holders = new Set(gpus.map(gpu => jobs[String(gpu.job)]));
    const idle = [...holders].filter(job => job && job.idle);
    return [
        ...state === "up" ? [] : [[`${name} is ${state}${until}${because(reason)}`]],
        ...ofNode.filter(drain => (drain.from || 0) > now).map(drain =>
            [`${name} will be drained at ${when(drain.from || 0)}${because(drain.reason)}`]),
        ...gpus.filter(gpu => gpu.reason).map(gpu =>
            [`GPU ${gpu.index} of ${name} is drained${because(gpu.reason)}`]),
        ...gpus.flatMap(({index, foreign}) => foreign.slice(0, 1).map(({user, pid}) =>
            [`GPU ${index} of ${name} is used outside mete: ${user || "someone"}, pid ${pid}.`])),
        ...idle.map(job => [link(addressOf("jobs", job.label), `Job ${job.label}`),
            ` of ${job.user} leaves its GPUs on ${name} idle.`]),
    ];
}

/** @param {Gpus["gpus"]} gpus */
function gpuFacts({free, unavailable, foreign}) {
    return {
        "Free GPUs": formatNumber(free),
        "Out of service": unavailable > 0 && formatNumber(unavailable),
        "Used outside mete": foreign > 0 && formatNumber(foreign),
    };
}

/** @type {Drawer} */
function nodesView({settings: {search, troubled}}, {now}) {
    const offset = offsetOf("skip");
    /** @type {Feed<Gpus>} */
    const feed = ask("gpus", "gpus", {search, troubled, offset, limit: NODES_PER_PAGE});
    const gpus = feed.value && feed.value.gpus;
    return {title: troubled ? "Nodes that need attention" : "Nodes", parts: [
        headline(gpus ? {"GPUs in use": formatNumber(gpus.held), ...gpuFacts(gpus)} : {}),
        styled("form", "filters", field("Node, job, user, account or service", "search")),
        section("gpus", feed.value ? counted(feed.value.found, "node") : "GPUs",
            answered(feed, page => [
                ...gpuMap(page),
                listOf(page.nodes.flatMap(node => nodeTroubles(node, page.jobs, now))),
                pager("skip", NODES_PER_PAGE, offset + NODES_PER_PAGE < page.found),
            ])),
    ]};
}
