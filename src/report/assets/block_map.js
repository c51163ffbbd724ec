// Charts with time across, GPUs or racks down, and a coloured block for whatever holds them.
/* global TimePlot, element */
/* exported BlockMap, outlineOf */
"use strict";

/**
 * It covers `count` rows from `first`. A mark stands at its end. One with a label, even an empty
 * one, is a thing of its own and gets an edge. A veiled one only fades what lies beneath it.
 * @typedef {{from: number, until: number, first: number, count: number, color: number,
 *            opacity?: number, veiled?: boolean, label?: string, mark?: "bar" | "dot"}} Block
 *
 * `levels` label some of the rows.
 * @typedef {{title: string, period: Period, rows: number, levels: [number, string][]}} Rows
 */

/**
 * @param {Rows} chart
 * @param {{from: number, until: number, first: number, count: number}} block
 * @returns {Box}
 */
function outlineOf({rows}, {from, until, first, count}) {
    return {from, until, top: first / rows, height: count / rows};
}

/**
 * @template {Rows} Chart
 * @template {Block} Item
 * @extends {TimePlot<Chart>}
 */
class BlockMap extends TimePlot {
    /** @returns {Item[]} later ones lie on top */
    blocks() {
        return [];
    }

    /**
     * @param {Item} _block
     * @returns {Finding | undefined}
     */
    describe(_block) {
        return undefined;
    }

    /** @returns {Drawing} */
    drawing() {
        const {period, rows, levels} = this.chart;
        const ticks = levels.map(([row, name]) => ({
            v: Math.max(rows - row - Math.max(0.5, rows / 100), 0),
            label: new XMLSerializer().serializeToString(element("span", name)),
        }));
        // With less room than this, dygraphs would push the first time's label aside.
        const axisLabelWidth = 7 * Math.max(4, ...levels.map(([, name]) => name.length));
        return {
            rows: [[period.begin, 0], [period.end, 0]],
            y: {ticker: () => ticks, axisLabelWidth, drawGrid: false},
            options: {
                labels: ["time", "none"],
                strokeWidth: 0,
                valueRange: [0, rows],
                underlayCallback: this.paintBlocks.bind(this),
            },
        };
    }

    /**
     * @param {CanvasRenderingContext2D} canvas
     * @param {PlotArea} area
     */
    paintBlocks(canvas, {x, y, w, h}) {
        const [from, until] = this.shown();
        const visible = this.blocks().filter(block => block.until > from && block.from < until);
        const [perSecond, perRow] = [w / (until - from), h / this.chart.rows];
        /** @type {(block: Block) => [number, number, number, number]} */
        const place = block => {
            const left = Math.max(block.from, from);
            return [x + (left - from) * perSecond, y + block.first * perRow,
                (Math.min(block.until, until) - left) * perSecond, block.count * perRow];
        };
        const paints = new Map([...new Set(visible.map(block => block.color))]
            .map(color => [color, this.paint(color)]));
        const wash = this.paint("--wash");
        canvas.save();
        canvas.fillStyle = wash;
        canvas.fillRect(x, y, w, h);
        for (const block of visible) {
            const dimmed = this.picked !== undefined && this.picked !== block.color;
            canvas.globalAlpha = block.veiled ? 0.65 : (block.opacity || 1) * (dimmed ? 0.1 : 1);
            canvas.fillStyle = !block.veiled && paints.get(block.color) || wash;
            canvas.fillRect(...place(block));
        }
        canvas.globalAlpha = 1;
        canvas.fillStyle = this.paint("--ink");
        canvas.strokeStyle = this.paint("--card");
        canvas.font = "11px sans-serif";
        canvas.textBaseline = "middle";
        visible.forEach(block => decorate(canvas, block, ...place(block), block.until <= until));
        canvas.restore();
    }

    /**
     * The block at a spot, or else one that is too thin to point at and within a few pixels.
     * @param {Spot} spot
     */
    blockAt({time, down}) {
        const [from, until] = this.shown();
        const perSecond = this.plot.clientWidth / (until - from);
        const perRow = this.plot.clientHeight / this.chart.rows;
        const row = down * this.chart.rows;
        let [nearest, reach] = [/** @type {Item | undefined} */ (undefined), 3];
        for (const block of this.blocks()) {
            const pixels = Math.max(0,
                (block.from - time) * perSecond, (time - block.until) * perSecond,
                (block.first - row) * perRow, (row - block.first - block.count) * perRow);
            if (pixels <= reach) {
                [nearest, reach] = [block, pixels];
            }
        }
        return nearest;
    }

    /** @type {(spot: Spot) => Finding | undefined} */
    find(spot) {
        const block = this.blockAt(spot);
        return block && this.describe(block);
    }

    /**
     * Left and right go from block to block in a row. Up and down go to the next row that has
     * another block, and there to the one nearest in time.
     * @type {(spot: Spot, across: number, down: number) => Spot}
     */
    step(spot, across, down) {
        const here = across || down ? this.blockAt(spot) : undefined;
        const row = Math.floor(spot.down * this.chart.rows);
        /** @type {(block: Block) => number} */
        const rowIn = block => Math.max(block.first, Math.min(row, block.first + block.count - 1));
        /** @type {(block: Block) => boolean} */
        const liesThatWay = block => across
            ? rowIn(block) === row && across * ((block.from + block.until) / 2 - spot.time) > 0
            : !down || down * (rowIn(block) - row) > 0;
        /** @type {(block: Block) => number} */
        const distance = block => Math.abs(rowIn(block) - row) +
            this.chart.rows * Math.max(0, block.from - spot.time, spot.time - block.until);
        const others = this.blocks().filter(block => block !== here && liesThatWay(block));
        if (others.length === 0) {
            return spot;
        }
        const next = others.reduce((one, other) => distance(other) < distance(one) ? other : one);
        const {begin, end} = this.chart.period;
        const middle = (Math.max(next.from, begin) + Math.min(next.until, end)) / 2;
        const staysInTime = down && next.from < spot.time && spot.time < next.until;
        const time = staysInTime ? spot.time : middle;
        return {time, down: (rowIn(next) + 0.5) / this.chart.rows};
    }
}

/**
 * A block's edge, mark and name, as far as it has room for them. Bars on thin blocks would blacken
 * a chart, so they appear only as the reader zooms in.
 * @param {CanvasRenderingContext2D} canvas
 * @param {Block} block
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 * @param {boolean} showsEnd
 */
function decorate(canvas, {label, mark}, x, y, width, height, showsEnd) {
    if (label !== undefined && width >= 6 && height >= 4) {
        canvas.strokeRect(x, y, width, height);
    }
    if (showsEnd && mark === "bar" && width >= 6) {
        canvas.fillRect(x + width - 1.5, y, 1.5, height);
    } else if (showsEnd && mark === "dot") {
        canvas.beginPath();
        canvas.arc(x + width, y + height / 2, label === undefined ? 0.8 : 3.5, 0, 2 * Math.PI);
        canvas.fill();
    }
    if (label && height >= 11 && width >= 12 && canvas.measureText(label).width <= width - 5) {
        canvas.fillText(label, x + 3, y + height / 2 + 0.5);
    }
}
