// What every page does: builds elements, and gets ready for paper.
// Text from the page's data enters the document only as text nodes.
/* exported element, styled, button, formatNumber */
"use strict";

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/**
 * The same, with a class.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function styled(tag, className, ...children) {
    return Object.assign(element(tag, ...children), {className});
}

/**
 * @param {string} label
 * @param {() => void} press
 */
function button(label, press) {
    return Object.assign(element("button", label), {type: "button", onclick: press});
}

/**
 * With commas, and with decimals only where they matter.
 * @param {number} value
 */
function formatNumber(value) {
    const maximumFractionDigits = value < 1 ? 2 : value < 100 ? 1 : 0;
    return value.toLocaleString("en", {maximumFractionDigits});
}

/**
 * A canvas cannot follow the page to paper by itself. So the page takes its printed width and
 * colours first, and tells its charts to draw themselves again.
 * @param {boolean} printing
 */
function layOutForPaper(printing) {
    document.documentElement.classList.toggle("printing", printing);
    dispatchEvent(new Event("restyle"));
}

addEventListener("beforeprint", () => layOutForPaper(true));
addEventListener("afterprint", () => layOutForPaper(false));
matchMedia("(prefers-color-scheme: dark)").onchange = () => dispatchEvent(new Event("restyle"));
