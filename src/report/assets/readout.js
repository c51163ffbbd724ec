// The box that says what lies under the pointer, the finger or the keyboard's cursor.
/* global element, styled */
/* exported showReadout, hideReadout */
"use strict";

/**
 * @typedef {{label: string, value: string, color?: number}} Row
 * @typedef {{heading: string, rows: Row[]}} Readout
 */

const tooltip = document.body.appendChild(styled("div", "tooltip"));
tooltip.setAttribute("role", "status");

function hideReadout() {
    tooltip.replaceChildren();
    tooltip.style.transform = "";
}

/**
 * Where to begin something of this size so that it is next to a point and on the screen.
 * @param {number} point
 * @param {number} size
 * @param {number} room
 */
function beside(point, size, room) {
    const gap = 14;
    return point + gap + size <= room ? point + gap : Math.max(0, point - gap - size);
}

/**
 * @param {Readout} readout
 * @param {number} x from the left of the window
 * @param {number} y from its top
 */
function showReadout(readout, x, y) {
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
    const view = document.documentElement;
    const left = scrollX + beside(x, tooltip.offsetWidth, view.clientWidth);
    const top = scrollY + beside(y, tooltip.offsetHeight, view.clientHeight);
    tooltip.style.transform = `translate(${left}px, ${top}px)`;
}
