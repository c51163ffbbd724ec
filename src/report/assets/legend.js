// Picks out one colour in the charts beside a legend: for as long as its name is pointed at, or
// from one press of it to the next. It listens at the document, so new legends work too.
/* global TimePlot, element */
/* exported legendOf */
"use strict";

/**
 * The markup of html_legend_entry().
 * @param {{name: string, color: number, style?: LineStyle}[]} entries
 */
function legendOf(entries) {
    const items = entries.map(({name, color, style}) => {
        const key = element("button", element("i"), name);
        key.setAttribute("aria-pressed", "false");
        const item = element("li", key);
        item.classList.toggle("dashed", style === "dashed");
        item.dataset.color = String(color);
        return item;
    });
    return Object.assign(element("ul", ...items), {className: "legend"});
}

/**
 * @param {Element} legend
 * @param {Element | null} key the button of the colour, or null for the one that is pressed
 */
function pickOut(legend, key) {
    const picked = key || legend.querySelector("[aria-pressed=true]");
    const color = picked && /** @type {Element} */ (picked.parentNode).getAttribute("data-color");
    const scope = legend.closest("figure, .panel, section") || document;
    for (const mark of scope.querySelectorAll("svg [data-color], .time-plot")) {
        if (mark instanceof TimePlot) {
            mark.pickOut(color === null ? undefined : Number(color));
        } else {
            const isOther = color !== null && mark.getAttribute("data-color") !== color;
            mark.classList.toggle("dimmed", isOther);
        }
    }
}

/**
 * @param {string} type
 * @param {(legend: Element, key: Element) => void} act
 */
function onLegendKey(type, act) {
    document.addEventListener(type, ({target}) => {
        const key = target instanceof Element && target.closest(".legend button");
        if (key) {
            act(/** @type {Element} */ (key.closest(".legend")), key);
        }
    });
}

onLegendKey("pointerover", pickOut);
onLegendKey("pointerout", legend => pickOut(legend, null));
onLegendKey("click", (legend, key) => {
    const wasPressed = key.getAttribute("aria-pressed") === "true";
    for (const each of legend.querySelectorAll("button")) {
        each.setAttribute("aria-pressed", String(each === key && !wasPressed));
    }
    pickOut(legend, null);
});
