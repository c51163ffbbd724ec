// Reads out the run that the reader points at, or else the cell that sums up smaller ones.
/* global hideReadout, showReadout */
"use strict";

/**
 * A run's left and right edges in plot units, its GPUs, and a heading followed by its details.
 * @typedef {[left: number, right: number, gpus: [number, number][], details: string[]]} Run
 *
 * A cell is empty if no summed-up run touched it. `busy` and `lead` are percentages.
 * @typedef {[] | [busy: number, leader: number, lead: number, interruptions: number]} Cell
 * @typedef {{width: number, edges: string[]}} TimeSteps
 * @typedef {{x: number, y: number, pixelX: number, pixelY: number}} MapSpot
 * @typedef {{gpusPerRow: number, steps: TimeSteps, rows: {name: string, cells: Cell[]}[]}} Grid
 * @typedef {{width: number, gpus: number, fields: string[], runs: Run[], grid?: Grid}} GpuMap
 */

/**
 * The run nearest to the spot, if one is within `reach` pixels.
 * @param {GpuMap} map
 * @param {MapSpot} spot
 * @param {number} reach
 * @returns {Readout | undefined}
 */
function readRun(map, spot, reach) {
    let nearest;
    for (const run of map.runs) {
        const across = Math.max(0, run[0] / map.width - spot.x, spot.x - run[1] / map.width);
        for (const [first, count] of run[2]) {
            const top = first / map.gpus;
            const down = Math.max(0, top - spot.y, spot.y - top - count / map.gpus);
            const pixels = Math.max(across / spot.pixelX, down / spot.pixelY);
            if (pixels <= reach) {
                reach = pixels;
                nearest = run;
            }
        }
    }
    return nearest && describeRun(map, nearest);
}

/**
 * @param {GpuMap} map
 * @param {Run} run
 * @returns {Readout}
 */
function describeRun(map, [, , , [heading, ...values]]) {
    const rows = map.fields.map((label, index) => ({label, value: values[index]}));
    return {heading: `Job ${heading}`, rows: rows.filter(row => row.value)};
}

/**
 * @param {Element} figure
 * @param {GpuMap} map
 * @param {MapSpot} spot
 * @returns {Readout | undefined}
 */
function readCell(figure, {grid, gpus}, spot) {
    if (!grid) {
        return undefined;
    }
    const {width, edges} = grid.steps;
    const index = Math.min(Math.floor(spot.x / width), edges.length - 2);
    const row = Math.floor(spot.y * gpus / grid.gpusPerRow);
    const cell = grid.rows[row].cells[index];
    if (cell.length === 0) {
        return undefined;
    }
    const [busy, leader, lead, interruptions] = cell;
    const entry = /** @type {Element} */ (figure.querySelector(`li[data-color="${leader}"]`));
    return {
        heading: "Smaller runs, summed up",
        rows: [
            {label: "Nodes", value: grid.rows[row].name},
            {label: "Time", value: `${edges[index]} to ${edges[index + 1]}`},
            {label: "Busy", value: `${busy || "under 1"}% of what larger runs left`},
            {label: "Mostly", value: `${entry.textContent} (${lead}%)`, color: leader},
            {label: "Cut short", value: String(interruptions)},
        ],
    };
}

for (const figure of document.querySelectorAll(".gpu-map")) {
    /** @type {GpuMap} */
    const map = JSON.parse(/** @type {HTMLScriptElement} */ (figure.querySelector("script")).text);
    const chart = /** @type {SVGSVGElement} */ (figure.querySelector(".chart"));
    chart.onmouseleave = hideReadout;
    chart.onpointermove = chart.onpointerdown = ({clientX, clientY}) => {
        const {left, top, width, height} = chart.getBoundingClientRect();
        const [x, y] = [(clientX - left) / width, (clientY - top) / height];
        const spot = {x, y, pixelX: 1 / width, pixelY: 1 / height};
        // The last resort is for runs too thin to point at.
        const readout = x >= 0 && x < 1 && y >= 0 && y < 1 &&
            (readRun(map, spot, 0) || readCell(figure, map, spot) || readRun(map, spot, 3));
        if (readout) {
            showReadout(readout, clientX, clientY);
        } else {
            hideReadout();
        }
    };
}
