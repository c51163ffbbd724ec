// Reads out the run that the reader points at, or else the cell that sums up smaller ones.
/* global readingsOf, stepAt, watchPointer */
"use strict";

/**
 * A run's left and right edges in plot units, its GPUs, and a heading followed by its details.
 * @typedef {[left: number, right: number, gpus: [number, number][], details: string[]]} Run
 *
 * A cell is empty if no summed-up run touched it. `busy` and `lead` are percentages.
 * @typedef {[] | [busy: number, leader: number, lead: number, interruptions: number]} Cell
 * @typedef {{gpusPerRow: number, steps: TimeSteps, rows: {name: string, cells: Cell[]}[]}} Grid
 * @typedef {{width: number, gpus: number, fields: string[], runs: Run[], grid?: Grid}} GpuMap
 */

/**
 * The run nearest to the spot, if one is within `reach` pixels.
 * @param {GpuMap} map
 * @param {Spot} spot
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
function describeRun(map, [left, right, gpus, [heading, ...values]]) {
    const rows = map.fields.map((label, index) => ({label, value: values[index]}));
    const boxes = gpus.map(([first, count]) => ({
        left: left / map.width,
        top: first / map.gpus,
        width: (right - left) / map.width,
        height: count / map.gpus,
    }));
    return {heading: `Job ${heading}`, rows: rows.filter(row => row.value), boxes};
}

/**
 * @param {Element} figure
 * @param {GpuMap} map
 * @param {Spot} spot
 * @returns {Readout | undefined}
 */
function readCell(figure, {grid, gpus}, spot) {
    if (!grid) {
        return undefined;
    }
    const step = stepAt(grid.steps, spot.x);
    const row = Math.floor(spot.y * gpus / grid.gpusPerRow);
    const cell = grid.rows[row].cells[step.index];
    if (cell.length === 0) {
        return undefined;
    }
    const [busy, leader, lead, interruptions] = cell;
    const entry = /** @type {Element} */ (figure.querySelector(`li[data-color="${leader}"]`));
    const height = grid.gpusPerRow / gpus;
    return {
        heading: "Smaller runs, summed up",
        rows: [
            {label: "Nodes", value: grid.rows[row].name},
            {label: "Time", value: step.label},
            {label: "Busy", value: `${busy || "under 1"}% of what larger runs left`},
            {label: "Mostly", value: `${entry.textContent} (${lead}%)`, color: leader},
            {label: "Cut short", value: String(interruptions)},
        ],
        boxes: [{left: step.left, top: row * height, width: step.width, height}],
    };
}

for (const figure of document.querySelectorAll(".gpu-map")) {
    const map = /** @type {GpuMap} */ (readingsOf(figure));
    // The last resort is for runs too thin to point at.
    watchPointer(figure, spot =>
        readRun(map, spot, 0) || readCell(figure, map, spot) || readRun(map, spot, 3));
}
