// <line-chart>: a few quantities over time, each a mean over equal steps.
/* global DAY, TimePlot, element, formatMoment, formatNumber, legendOf, styled */
/* exported lineFigure, stepAt */
"use strict";

/**
 * A period in equal steps, of which the last may be shorter.
 * @typedef {{period: Period, step: number}} TimeGrid
 *
 * `line_chart` in html/line_chart.h explains most members. A line that may overflow does not
 * stretch the axis, unless it is picked out.
 * @typedef {"plain" | "filled" | "dashed"} LineStyle
 * @typedef {{name: string, color: number, style: LineStyle, means: number[],
 *            mayOverflow?: boolean}} Line
 * @typedef {{title: string, unit: string, reach: number, shadedFrom?: number, shadedUntil?: number,
 *            small?: boolean, maxSteps?: number, links?: {weeks: number, prefix: string},
 *            lines: Line[]} & TimeGrid} Lines
 */

/**
 * The step that holds a time, or one so many after it; but no step outside the period.
 * @param {TimeGrid} grid
 * @param {number} time
 * @param {number} later
 */
function stepAt({period, step}, time, later = 0) {
    const last = Math.ceil((period.end - period.begin) / step) - 1;
    const index = Math.max(0, Math.min(Math.floor((time - period.begin) / step) + later, last));
    const from = period.begin + index * step;
    const until = Math.min(from + step, period.end);
    const label = `${formatMoment(period, from)} to ${formatMoment(period, until)}`;
    return {index, from, until, middle: (from + until) / 2, label};
}

/**
 * Round levels from 0 up to the first that reaches `highest`.
 * @param {number} highest
 * @param {number} most
 * @param {string} unit
 * @returns {Tick[]}
 */
function levelsReaching(highest, most, unit) {
    const power = 10 ** Math.floor(Math.log10(Math.max(1, highest / most)));
    const step = power * ([1, 2, 5].find(times => times * power * most >= highest) || 10);
    const count = Math.max(1, Math.ceil(highest / step));
    const [scale, suffix] = highest >= 1e6 ? [1e6, "M"] : highest >= 1e4 ? [1e3, "k"] : [1, ""];
    return Array.from({length: count + 1}, (_, index) =>
        ({v: index * step, label: (index ? index * step / scale + suffix : "0") + unit}));
}

/**
 * dygraphs would begin the pattern again at each step, and so leave no gaps in short ones.
 * @param {SeriesToPlot} series
 */
function plotDashes({drawingContext: canvas, points, color, strokeWidth}) {
    Object.assign(canvas, {strokeStyle: color, lineWidth: strokeWidth});
    canvas.setLineDash([5, 3]);
    canvas.beginPath();
    points.forEach(({canvasx, canvasy}, index) => {
        canvas.lineTo(canvasx, points[Math.max(0, index - 1)].canvasy);
        canvas.lineTo(canvasx, canvasy);
    });
    canvas.stroke();
}

/**
 * The same chart in steps that are so many times as long.
 * @param {Lines} chart
 * @param {number} factor
 * @returns {Lines}
 */
function coarsened(chart, factor) {
    const whole = chart.period.end - chart.period.begin;
    /** @type {(from: number, count: number) => number} */
    const lengthOf = (from, count) => Math.min(count * chart.step, whole - from * chart.step);
    /** @type {(means: number[]) => number[]} */
    const join = means => Array.from({length: Math.ceil(means.length / factor)}, (_, index) => {
        const first = index * factor;
        return means.slice(first, first + factor)
            .reduce((sum, mean, at) => sum + mean * lengthOf(first + at, 1), 0) /
            lengthOf(first, factor);
    });
    const lines = chart.lines.map(line => ({...line, means: join(line.means)}));
    return {...chart, step: factor * chart.step, lines};
}

/** @extends {TimePlot<Lines>} */
class LineChart extends TimePlot {
    /** The chart with no more steps in sight than it asks for, so that zooming in adds detail. */
    visible() {
        const [from, until] = this.shown();
        const excess = (until - from) / this.chart.step / (this.chart.maxSteps || Infinity);
        const factor = [1, 2, 3, 4, 6, 12].find(each => each >= excess) || 24;
        return factor > 1 ? coarsened(this.chart, factor) : this.chart;
    }

    /** @returns {Drawing} */
    drawing() {
        const chart = this.visible();
        const {period, step, lines, small} = chart;
        // A mean holds until the next row, so the last one needs a row to end at.
        const count = stepAt(chart, period.end).index + 1;
        const rows = Array.from({length: count + 1}, (_, index) => [
            Math.min(period.begin + index * step, period.end),
            ...lines.map(line => line.means[Math.min(index, count - 1)]),
        ]);
        const [first, last] = this.shown().map(time => stepAt(chart, time).index);
        const peaks = lines.filter(line => !line.mayOverflow || line.color === this.picked)
            .map(line => Math.max(...line.means.slice(first, last + 1)));
        const highest = Math.max(this.chart.reach, ...peaks);
        const levels = levelsReaching(highest, small ? 3 : 5, this.chart.unit);
        // The lines go by numbers, since dygraphs takes names as markup.
        const series = Object.fromEntries(lines.map((line, index) => [index, this.styleOf(line)]));
        return {
            rows,
            y: {ticker: () => levels, axisLabelWidth: 34},
            options: {
                labels: ["time", ...Object.keys(series)],
                series,
                stepPlot: true,
                fillAlpha: 0.25,
                valueRange: [0, 1.06 * levels[levels.length - 1].v],
                underlayCallback: this.shade.bind(this),
            },
        };
    }

    /** @param {Line} line */
    styleOf({color, style}) {
        const dimmed = this.picked !== undefined && this.picked !== color;
        return {
            color: this.paint(dimmed ? "--rule" : color),
            strokeWidth: dimmed ? 0.6 : this.chart.small ? 1.2 : 1.5,
            ...style === "dashed" && {plotter: plotDashes},
            fillGraph: style === "filled",
        };
    }

    /**
     * @param {CanvasRenderingContext2D} canvas
     * @param {PlotArea} area
     */
    shade(canvas, {x, y, w, h}) {
        const {shadedFrom = Infinity, shadedUntil = Infinity} = this.chart;
        const [left, right] = [shadedFrom, shadedUntil]
            .map(time => x + w * Math.max(0, Math.min(this.across(time), 1)));
        canvas.fillStyle = this.paint(shadedUntil < Infinity ? "--best" : "--wash");
        canvas.fillRect(left, y, right - left, h);
    }

    /** @type {(spot: Spot) => Finding} */
    find({time}) {
        const chart = this.visible();
        const {index, from, until, label} = stepAt(chart, time);
        const rows = chart.lines.map(({name, color, means}) =>
            ({label: name, color, value: formatNumber(means[index]) + this.chart.unit}));
        const {weeks, prefix} = chart.links || {weeks: 0, prefix: ""};
        const week = Math.floor((time - chart.period.begin) / (7 * DAY)) + 1;
        const address = week <= weeks ? `${prefix}week=${week}` : undefined;
        return {heading: label, rows, boxes: [{from, until, top: 0, height: 1}], address};
    }

    /** @type {(spot: Spot, across: number, down: number) => Spot} */
    step({time}, across) {
        return {time: stepAt(this.visible(), time, across).middle, down: 0.5};
    }
}

customElements.define("line-chart", LineChart);

/**
 * The figure that line_chart_draw() writes, for a chart that a script makes.
 * @param {Lines} chart
 */
function lineFigure(chart) {
    const plot = element("line-chart");
    plot.dataset.chart = JSON.stringify(chart);
    const caption = element("figcaption", element("b", chart.title));
    caption.append(...chart.small ? [] : [legendOf(chart.lines)]);
    return styled("figure", chart.small ? "line-chart small" : "line-chart", caption, plot);
}
