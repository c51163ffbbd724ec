// Reads out every line's value at the time that the reader points at.
/* global readingsOf, stepAt, watchPointer */
"use strict";

/**
 * @typedef {{name: string, color: number, means: number[]}} Line
 * @typedef {{steps: TimeSteps, unit: string, lines: Line[]}} LineChart
 */

/**
 * @param {LineChart} chart
 * @param {Spot} spot
 * @returns {Readout}
 */
function readLines(chart, spot) {
    const step = stepAt(chart.steps, spot.x);
    const rows = chart.lines.map(line => {
        const mean = line.means[step.index];
        const value = mean.toLocaleString("en", {maximumFractionDigits: mean < 1 ? 2 : 1});
        return {label: line.name, color: line.color, value: value + chart.unit};
    });
    const box = {left: step.left, top: 0, width: step.width, height: 1};
    return {heading: step.label, rows, boxes: [box]};
}

for (const figure of document.querySelectorAll(".line-chart")) {
    const chart = /** @type {LineChart} */ (readingsOf(figure));
    watchPointer(figure, spot => readLines(chart, spot));
}
