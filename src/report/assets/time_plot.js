// What all charts over time share. dygraphs draws the axes and zooms by dragging; this keeps a
// section's charts on the same time, and has the cursor that plot_input.js moves.
//
// A chart is a custom element that is described by the JSON in its `data-chart`, and owns its
// children. Setting that attribute again keeps the reader's zoom, cursor and focus.
/* global CHART_KEYS, Dygraph, button, element, hideReadout, listenToReader, showReadout */
/* global startDrag, styled, timeTicks */
/* exported TimePlot */
"use strict";

/**
 * A place in a plot. `down` runs from 0 at the top to 1.
 * @typedef {{time: number, down: number}} Spot
 *
 * What is there: its read-out, the parts of the plot to outline, and where a click on it leads.
 * @typedef {{from: number, until: number, top: number, height: number}} Box
 * @typedef {Readout & {boxes: Box[], address?: string}} Finding
 *
 * What a kind of chart asks of dygraphs. `y` holds the options of its upright axis.
 * @typedef {{rows: number[][], options: object, y: object}} Drawing
 */

/** @template {{title: string, period: Period, small?: boolean}} Chart */
class TimePlot extends HTMLElement {
    constructor() {
        super();
        /** @type {Dygraph | undefined} */
        this.graph = undefined;
        /** @type {[number, number] | undefined} the time that is shown, unless that is all */
        this.zoomed = undefined;
        /** @type {Spot | undefined} */
        this.cursor = undefined;
        /** @type {number | undefined} the colour that a legend has picked out */
        this.picked = undefined;
        this.chart = /** @type {Chart} */ ({});
        this.host = element("div");
        this.plot = styled("div", "plot");
        this.surface = styled("div", "chart", this.host, this.plot);
        this.rebuild = this.rebuild.bind(this);
        this.sizes = new ResizeObserver(this.rebuild);
        listenToReader(this);
    }

    // ---- What each kind of chart supplies ----

    /** @returns {Drawing} */
    drawing() {
        throw new Error("a kind of chart must say what to draw");
    }

    /**
     * @param {Spot} _spot
     * @returns {Finding | undefined}
     */
    find(_spot) {
        return undefined;
    }

    /**
     * Where an arrow key takes the cursor. Each way is -1, 0 or 1.
     * @param {Spot} spot
     * @param {number} _across
     * @param {number} _down
     * @returns {Spot}
     */
    step(spot, _across, _down) {
        return spot;
    }

    // ---- The element's life ----

    static get observedAttributes() {
        return ["data-chart"];
    }

    attributeChangedCallback() {
        this.chart = JSON.parse(this.dataset.chart || "");
        this.surface.setAttribute("aria-label", `${this.chart.title}. ${CHART_KEYS}`);
        this.zoomTo(...this.shown());
        this.showCursor();
    }

    connectedCallback() {
        this.classList.add("time-plot");
        this.replaceChildren(this.surface, this.zoomButtons());
        this.sizes.observe(this.surface);
        addEventListener("restyle", this.rebuild);
    }

    disconnectedCallback() {
        this.sizes.disconnect();
        removeEventListener("restyle", this.rebuild);
        this.dropCursor();
        this.dropGraph();
    }

    // ---- Drawing ----

    dropGraph() {
        if (this.graph) {
            this.graph.destroy();
        }
        this.graph = undefined;
    }

    /** A chart that is hidden has no width, and is drawn when it gets one. */
    rebuild() {
        this.dropGraph();
        if (this.surface.clientWidth > 0) {
            const {file, ...options} = this.options();
            this.graph = new Dygraph(this.host, file, options);
            this.showCursor();
        }
    }

    redraw() {
        if (this.graph) {
            this.graph.updateOptions(this.options());
        }
    }

    options() {
        const {rows, options, y} = this.drawing();
        const rule = this.paint("--rule");
        /** @type {Ticker} */
        const ticker = (low, high, pixels) => timeTicks(this.chart.period, low, high, pixels);
        return {
            file: rows,
            dateWindow: this.shown(),
            legend: "never",
            highlightCircleSize: 0,
            axisLabelFontSize: 11,
            axisLineColor: rule,
            gridLineColor: rule,
            gridLineWidth: 1,
            axes: {x: {ticker, drawGrid: false, axisLabelWidth: 56}, y},
            interactionModel: {willDestroyContextMyself: true, mousedown: startDrag},
            zoomCallback: this.zoomSection.bind(this),
            drawCallback: this.afterDrawing.bind(this),
            ...options,
        };
    }

    /** @param {Dygraph} graph */
    afterDrawing(graph) {
        const {x, y, w, h} = graph.getArea();
        Object.assign(this.plot.style,
            {left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px`});
    }

    /**
     * A colour of the style sheet's, for a canvas.
     * @param {number | string} which its number, or the name of a property
     */
    paint(which) {
        const numbered = typeof which === "number";
        this.plot.dataset.color = numbered ? String(which) : "";
        return getComputedStyle(this.plot).getPropertyValue(numbered ? "--color" : which).trim();
    }

    /** @param {number | undefined} color */
    pickOut(color) {
        if (color !== this.picked) {
            this.picked = color;
            this.redraw();
        }
    }

    // ---- Zoom ----

    /** @returns {[number, number]} */
    shown() {
        return this.zoomed || [this.chart.period.begin, this.chart.period.end];
    }

    /**
     * Shows as long a time, moved into the period if need be.
     * @param {number} from
     * @param {number} until
     */
    zoomTo(from, until) {
        const {begin, end} = this.chart.period;
        const length = Math.max(until - from, 10);
        const first = Math.max(begin, Math.min(from, end - length));
        this.zoomed = length < end - begin ? [first, first + length] : undefined;
        this.classList.toggle("zoomed", Boolean(this.zoomed));
        this.redraw();
    }

    /**
     * @param {number} from
     * @param {number} until
     */
    zoomSection(from, until) {
        const {begin, end} = this.chart.period;
        for (const other of (this.closest("section") || document).querySelectorAll(".time-plot")) {
            const period = other instanceof TimePlot && other.chart.period;
            if (period && period.begin === begin && period.end === end) {
                other.zoomTo(from, until);
            }
        }
        this.showCursor();
    }

    /** @param {number} factor by which the time shown grows, about the cursor */
    zoomBy(factor) {
        const [from, until] = this.shown();
        const centre = this.cursor ? this.cursor.time : (from + until) / 2;
        this.zoomSection(centre - (centre - from) * factor, centre + (until - centre) * factor);
    }

    showAll() {
        this.zoomSection(this.chart.period.begin, this.chart.period.end);
    }

    zoomButtons() {
        return styled("div", "zoom",
            button("Zoom in", () => this.zoomBy(1 / 2)),
            button("Zoom out", () => this.zoomBy(2)),
            button("Show all", () => this.showAll()));
    }

    // ---- The cursor ----

    dropCursor() {
        if (this.cursor) {
            this.cursor = undefined;
            this.plot.replaceChildren();
            hideReadout();
        }
    }

    /** @param {number} time */
    across(time) {
        const [from, until] = this.shown();
        return (time - from) / (until - from);
    }

    /** @param {Box} box */
    outline({from, until, top, height}) {
        const [left, right] = [this.across(from), this.across(until)];
        const made = styled("div", "pointer");
        for (const [key, part] of Object.entries({left, width: right - left, top, height})) {
            made.style.setProperty(key, `${100 * part}%`);
        }
        return made;
    }

    showCursor() {
        if (!this.cursor) {
            return;
        }
        const found = this.find(this.cursor);
        this.plot.replaceChildren(...found ? found.boxes.map(box => this.outline(box)) : []);
        this.surface.classList.toggle("leads-on", Boolean(found && found.address));
        if (found) {
            const {left, top, width, height} = this.plot.getBoundingClientRect();
            showReadout(found, left + width * this.across(this.cursor.time),
                top + height * this.cursor.down);
        } else {
            hideReadout();
        }
    }

    /**
     * Puts the cursor there, and brings it into view.
     * @param {Spot} spot
     */
    moveTo(spot) {
        const [from, until] = this.shown();
        const half = (until - from) / 2;
        this.cursor = spot;
        if (spot.time < from || spot.time > until) {
            this.zoomSection(spot.time - half, spot.time + half);
        }
        this.showCursor();
    }

    follow() {
        const found = this.cursor && this.find(this.cursor);
        if (found && found.address) {
            this.dropCursor();
            location.hash = found.address;
        }
    }
}
