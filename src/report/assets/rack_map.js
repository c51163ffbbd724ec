// <rack-map>: how full each rack was, with the part that split jobs held beneath the rest.
/* global BlockMap, formatNumber, stepAt */
"use strict";

/**
 * A layer has, for each step, the mean of its own GPUs and those of the layers beneath it.
 * @typedef {{name: string, gpus: number, layers: number[][]}} Rack
 * @typedef {Rows & TimeGrid & {racks: Rack[], layers: {name: string, color: number}[]}} Racks
 */

/** @extends {BlockMap<Racks, Block>} */
class RackMap extends BlockMap {
    /** @returns {Block[]} */
    blocks() {
        const {period, step, racks, layers} = this.chart;
        const fullHeight = 0.88;
        return racks.flatMap((rack, row) => rack.layers.flatMap((means, layer) =>
            means.map((mean, index) => {
                const beneath = layer > 0 ? rack.layers[layer - 1][index] : 0;
                const from = period.begin + index * step;
                const first = row + 1 - fullHeight * mean / (rack.gpus || 1);
                const count = fullHeight * (mean - beneath) / (rack.gpus || 1);
                return {from, until: from + step, first, count, color: layers[layer].color};
            })));
    }

    /** @type {(spot: Spot) => Finding} */
    find({time, down}) {
        const {racks, layers, rows} = this.chart;
        const {index, from, until, label} = stepAt(this.chart, time);
        const row = Math.floor(down * rows);
        const upTo = [0, ...racks[row].layers.map(means => means[index])];
        const held = layers.map(({name, color}, layer) =>
            ({label: name, color, value: formatNumber(upTo[layer + 1] - upTo[layer])}));
        return {
            heading: `${racks[row].name}, with ${racks[row].gpus} GPUs`,
            rows: [{label: "Time", value: label}, ...held],
            boxes: [{from, until, top: row / rows, height: 1 / rows}],
        };
    }

    /** @type {(spot: Spot, across: number, down: number) => Spot} */
    step(spot, across, down) {
        const rows = this.chart.rows;
        const row = Math.max(0, Math.min(Math.floor(spot.down * rows) + down, rows - 1));
        return {time: stepAt(this.chart, spot.time, across).middle, down: (row + 0.5) / rows};
    }
}

customElements.define("rack-map", RackMap);
