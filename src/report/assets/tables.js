// Tables, links and lists of facts for a script to make, in the markup that html_page.c writes.
/* global element, styled */
/* exported factsOf, linkTo, remarkOf, tableOf */
"use strict";

/** @typedef {Node | string} Content */

/**
 * A link within the page, to the address that has these parameters.
 * @param {Record<string, string | number | undefined>} parameters
 * @param {string} label
 */
function linkTo(parameters, label) {
    const stated = Object.entries(parameters).filter(([, value]) => value !== undefined);
    const address = new URLSearchParams(stated.map(([key, value]) => [key, String(value)]));
    return Object.assign(element("a", label), {href: `#${address}`});
}

/**
 * The first cell of each row is its name.
 * @param {string} className
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
function tableOf(className, headings, rows) {
    /** @type {(scope: string, content: Content) => HTMLElement} */
    const heading = (scope, content) => Object.assign(element("th", content), {scope});
    const head = element("thead", element("tr", ...headings.map(each => heading("col", each))));
    const body = element("tbody");
    for (const [name, ...cells] of rows) {
        body.append(element("tr", heading("row", name), ...cells.map(cell => element("td", cell))));
    }
    const scroller = styled("div", "scroller", styled("table", className, head, body));
    return Object.assign(scroller, {tabIndex: 0});
}

/** @param {Record<string, Content>} facts of which blank ones are left out */
function factsOf(facts) {
    return styled("dl", "facts", ...Object.entries(facts).filter(([, value]) => value)
        .map(([label, value]) => element("div", element("dt", label), element("dd", value))));
}

/** @param {Content[]} parts */
function remarkOf(...parts) {
    return styled("p", "remark", ...parts);
}
