// What every page does: switches between panels, picks out a colour, and shows read-outs.
// Text from the page's data enters the document only as text nodes.
/* exported readingsOf, stepAt, watchPointer */
"use strict";

/**
 * Equal steps of time. `width` is one step's part of the plot; `edges` has a label for the start of
 * each step, and one more for the end of the last.
 * @typedef {{width: number, edges: string[]}} TimeSteps
 *
 * Where the pointer is, from 0 to 1 across and down the plot, and how much of that a pixel is.
 * @typedef {{x: number, y: number, pixelX: number, pixelY: number}} Spot
 *
 * What to show for a spot. Each of `boxes` is a part of the plot to outline, from 0 to 1.
 * @typedef {{label: string, value: string, color?: number}} Row
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 * @typedef {{heading: string, rows: Row[], boxes: Box[]}} Readout
 */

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

const tooltip = document.body.appendChild(element("div"));
tooltip.className = "tooltip";
tooltip.hidden = true;
const outline = document.createElementNS("http://www.w3.org/2000/svg", "path");
outline.classList.add("pointer");

function hideReadout() {
    tooltip.hidden = true;
    outline.remove();
}

/**
 * @param {Readout} readout
 * @param {MouseEvent} event
 */
function showTooltip(readout, event) {
    const list = element("dl");
    for (const row of readout.rows) {
        const term = element("dt", row.label);
        if (row.color !== undefined) {
            term.dataset.color = String(row.color);
            term.prepend(element("i"));
        }
        list.append(term, element("dd", row.value));
    }
    tooltip.replaceChildren(element("b", readout.heading), list);
    tooltip.hidden = false;
    const screen = document.documentElement;
    const x = beside(event.clientX, tooltip.offsetWidth, screen.clientWidth);
    const y = beside(event.clientY, tooltip.offsetHeight, screen.clientHeight);
    tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

/**
 * Where to begin something of this size so that it is next to the pointer and on the screen.
 * @param {number} pointer
 * @param {number} size
 * @param {number} room
 * @returns {number}
 */
function beside(pointer, size, room) {
    const gap = 14;
    return pointer + gap + size <= room ? pointer + gap : Math.max(0, pointer - gap - size);
}

/**
 * @param {SVGSVGElement} plot
 * @param {Box[]} boxes
 */
function showOutline(plot, boxes) {
    const {width, height} = plot.viewBox.baseVal;
    const rectangles = boxes.map(box => `M${box.left * width} ${box.top * height}` +
        `h${box.width * width}v${box.height * height}h${-box.width * width}z`);
    outline.setAttribute("d", rectangles.join(""));
    plot.append(outline);
}

/**
 * Shows what `read` says about the spot that the reader points at or touches in a figure.
 * @param {Element} figure
 * @param {(spot: Spot) => Readout | undefined} read
 */
function watchPointer(figure, read) {
    const chart = /** @type {SVGSVGElement} */ (figure.querySelector(".chart"));
    const plot = /** @type {SVGSVGElement} */ (figure.querySelector(".plot"));
    /** @param {MouseEvent} event */
    const follow = event => {
        const bounds = chart.getBoundingClientRect();
        const x = (event.clientX - bounds.left) / bounds.width;
        const y = (event.clientY - bounds.top) / bounds.height;
        const inside = x >= 0 && x < 1 && y >= 0 && y < 1;
        const readout = inside && read({x, y, pixelX: 1 / bounds.width, pixelY: 1 / bounds.height});
        if (readout) {
            showTooltip(readout, event);
            showOutline(plot, readout.boxes);
        } else {
            hideReadout();
        }
    };
    chart.addEventListener("pointermove", follow);
    chart.addEventListener("click", follow);
    chart.addEventListener("mouseleave", hideReadout);
}

/**
 * The data that a figure carries for its read-outs.
 * @param {Element} figure
 * @returns {unknown}
 */
function readingsOf(figure) {
    const data = /** @type {HTMLScriptElement} */ (figure.querySelector("script"));
    return JSON.parse(data.text);
}

/**
 * The step that lies `x` across the plot.
 * @param {TimeSteps} steps
 * @param {number} x
 * @returns {{index: number, left: number, width: number, label: string}}
 */
function stepAt(steps, x) {
    const index = Math.min(Math.floor(x / steps.width), steps.edges.length - 2);
    const left = index * steps.width;
    const label = `${steps.edges[index]} to ${steps.edges[index + 1]}`;
    return {index, left, width: Math.min(steps.width, 1 - left), label};
}

/** @param {Element} switcher */
function addChoices(switcher) {
    const panels = [...switcher.children];
    const buttons = panels.map(panel => element("button", panel.children[0].textContent || ""));
    /** @param {number} chosen */
    const choose = chosen => panels.forEach((panel, index) => {
        panel.classList.toggle("chosen", index === chosen);
        buttons[index].setAttribute("aria-pressed", String(index === chosen));
    });
    buttons.forEach((button, index) => button.addEventListener("click", () => choose(index)));
    const choices = element("div", ...buttons);
    choices.className = "choices";
    switcher.prepend(choices);
    choose(panels.length - 1);
}

/** @param {Element} figure */
function linkLegend(figure) {
    /** @param {string | null} color */
    const pickOut = color => figure.querySelectorAll(".plot [data-color]").forEach(mark => {
        const other = color !== null && mark.getAttribute("data-color") !== color;
        mark.classList.toggle("dimmed", other);
    });
    for (const entry of figure.querySelectorAll(".legend [data-color]")) {
        entry.addEventListener("mouseenter", () => pickOut(entry.getAttribute("data-color")));
        entry.addEventListener("mouseleave", () => pickOut(null));
    }
}

document.querySelectorAll(".switcher").forEach(addChoices);
document.querySelectorAll("figure").forEach(linkLegend);
document.addEventListener("scroll", hideReadout);
