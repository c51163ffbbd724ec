// <plan-map>: who holds each GPU in a plan.
/* global BlockMap, formatDuration, formatMoment, outlineOf */
"use strict";

/**
 * Steps count from the beginning of the period. `row` is a job's place in the page's table.
 * @typedef {"job" | "service" | "spare"} HoldingKind
 * @typedef {[start: number, end: number, gpu: number, width: number, color: number,
 *            kind: HoldingKind, name: string, row: number]} Holding
 * @typedef {Rows & {step: number, holdings: Holding[]}} Plan
 * @typedef {Block & {kind: HoldingKind, name: string, row: number}} PlanBlock
 */

/** @extends {BlockMap<Plan, PlanBlock>} */
class PlanMap extends BlockMap {
    /** @returns {PlanBlock[]} */
    blocks() {
        const {period: {begin}, step, holdings} = this.chart;
        /** @type {(holding: Holding) => PlanBlock} */
        const blockOf = ([start, end, first, count, color, kind, name, row]) => ({
            from: begin + start * step,
            until: begin + end * step,
            first, count, color, kind, name, row,
            label: kind === "job" ? name : undefined,
            veiled: kind === "spare",
            opacity: kind === "job" ? 0.55 : 1,
        });
        /** @type {PlanBlock[]} */
        this.made = this.made || holdings.map(blockOf);
        return this.made;
    }

    /** @type {(block: PlanBlock) => Finding} */
    describe(block) {
        const {from, until, first, count, kind, name, row} = block;
        return {
            heading: `${kind === "job" ? "Job" : "Service"} ${name}`,
            rows: [
                {label: "GPUs", value: count > 1 ? `${first}-${first + count - 1}` : `${first}`},
                {label: "From", value: formatMoment(this.chart.period, from)},
                {label: "For", value: formatDuration(until - from)},
                ...kind === "spare" ? [{label: "Use", value: "held, but not needed"}] : [],
            ],
            boxes: [outlineOf(this.chart, block)],
            address: kind === "job" ? `job-${row}` : undefined,
        };
    }
}

customElements.define("plan-map", PlanMap);
