// The pieces that views are made of. Users' text enters them only as text nodes.
/* global addressOf, addressWith, daemonTime, element, formatNumber, keyed, presentAddress */
/* global sentence, styled, when */
/* exported accountLink, answered, choices, field, headline, link, listOf, mark, offsetOf, pager */
/* exported having, present, remark, section, table */
"use strict";

/**
 * What is false, null or undefined is left out.
 * @typedef {Node | string | false | null | undefined} Part
 *
 * A view's heading, which is also its title, and all that follows.
 * @typedef {{title: string, parts: Part[]}} View
 */

/** @param {Part[]} parts */
function present(parts) {
    return /** @type {(Node | string)[]} */ (parts.filter(Boolean));
}

/**
 * @param {HTMLElement} node
 * @param {Record<string, string>} attributes
 */
function having(node, attributes) {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return node;
}

/**
 * @param {string} href
 * @param {Part[]} parts
 */
function link(href, ...parts) {
    return having(element("a", ...present(parts)), {href});
}

/** @param {string} path */
function accountLink(path) {
    return link(addressOf("accounts", path), path);
}

/** @param {string} words */
function mark(words) {
    return element("mark", words);
}

/** @param {Part[]} parts */
function remark(...parts) {
    return styled("p", "remark", ...present(parts));
}

/** @param {(Part | Part[])[]} items */
function listOf(items) {
    return items.length > 0 &&
        element("ul", ...items.map(item => element("li", ...present([item].flat()))));
}

/**
 * A view's main figures. Those with no value are left out.
 * @param {Record<string, Part>} facts
 */
function headline(facts) {
    return styled("dl", "facts", ...Object.entries(facts).flatMap(([label, value]) =>
        value ? [keyed(label, element("div", element("dt", label), element("dd", value)))] : []));
}

/**
 * @param {string} id
 * @param {string} heading
 * @param {Part[]} parts
 */
function section(id, heading, ...parts) {
    return keyed(id, having(element("section", element("h2", heading), ...present(parts)), {id}));
}

/**
 * Draws a feed's answer, and says so if there is none yet or it could not be renewed.
 * @template T
 * @param {Feed<T>} feed
 * @param {(value: T) => Part[]} draw
 */
function answered({value, fault, at}, draw) {
    const age = value ? ` This is as of ${when(daemonTime(at), true)}.` : "";
    const parts = value ? draw(value) : [!fault && remark("Loading…")];
    const notice = fault && keyed("fault", styled("p", "fault", sentence(fault), age));
    return element("div", ...present([notice, ...parts]));
}

/**
 * On a narrow screen each row becomes a block, in which each cell has its column's heading.
 * @template T
 * @param {T[]} rows
 * @param {(row: T) => string | number} keyOf
 * @param {[heading: string, kind: string, cell: (row: T) => Part | Part[]][]} columns
 *     of which the first names the row; a kind is a class in dashboard.css
 */
function table(rows, keyOf, columns) {
    const head = columns.map(([heading, kind]) =>
        having(styled("th", kind, heading), {scope: "col"}));
    const body = rows.map(row => keyed(keyOf(row), element("tr",
        ...columns.map(([heading, kind, cell], index) =>
            having(styled(index ? "td" : "th", kind, ...present([cell(row)].flat())),
                index ? {"data-label": heading} : {scope: "row"})))));
    return styled("table", "rows", element("thead", element("tr", ...head)),
        element("tbody", ...body));
}

/**
 * How far into a list the reader has paged. Such settings end in "skip".
 * @param {string} setting
 */
function offsetOf(setting) {
    return Math.max(0, parseInt(presentAddress().settings[setting] || "") || 0);
}

/**
 * @param {string} setting
 * @param {number} size of a page
 * @param {boolean} more whether there is a next one
 */
function pager(setting, size, more) {
    const offset = offsetOf(setting);
    /** @type {(label: string, to: number) => HTMLElement} */
    const turn = (label, to) => keyed(label, link(addressWith({[setting]: to || ""}), label));
    return (offset > 0 || more) && keyed("pager", styled("p", "pager", ...present([
        element("span", `Page ${formatNumber(1 + Math.ceil(offset / size))}`),
        offset > 0 && turn("Previous", Math.max(0, offset - size)),
        more && turn("Next", offset + size),
    ])));
}

/**
 * Links of which one is the present choice.
 * @param {[label: string, href: string, chosen: boolean][]} options
 */
function choices(options) {
    return styled("div", "options", ...options.map(([label, href, chosen]) =>
        having(link(href, label), {"aria-current": String(chosen)})));
}

/**
 * An input that main.js keeps equal to a setting of the address.
 * @param {string} label
 * @param {string} setting
 */
function field(label, setting, type = "search", value = presentAddress().settings[setting] || "") {
    const attributes = {type, value, "data-setting": setting, "autocapitalize": "off"};
    return keyed(setting, element("label", label, having(element("input"), attributes)));
}
