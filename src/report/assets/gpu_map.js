// <gpu-map>: the runs of one policy on the GPUs that they held. Those of jobs that the page had no
// room for are summed up in cells beneath them.
/* global BlockMap, describeNodes, formatDuration, formatMoment, formatNumber, livesUnder */
/* global outlineOf, replayLoaded, stepAt */
/* exported GpuMap */
"use strict";

/**
 * A cell is empty if no summed-up run touched it. `busy` and `lead` are percentages.
 * @typedef {[] | [busy: number, leader: number, lead: number, interruptions: number]} Cell
 * @typedef {{gpusPerRow: number, step: number, rows: {name: string, cells: Cell[]}[]}} Cells
 *
 * @typedef {Block & {describe: () => Finding}} TellingBlock
 */

/** @type {Record<string, "bar" | "dot" | undefined>} */
const MARKS = {"preempted": "bar", "node failed": "dot"};

/** @extends {BlockMap<Rows & {policy: number}, TellingBlock>} */
class GpuMap extends BlockMap {
    constructor() {
        super();
        /** @type {Replay | undefined} */
        this.replay = undefined;
        /** @type {TellingBlock[] | undefined} */
        this.made = undefined;
        replayLoaded.then(replay => {
            this.replay = replay;
            this.redraw();
        });
    }

    blocks() {
        const replay = this.replay;
        if (replay && !this.made) {
            this.made = this.cellBlocks(replay)
                .concat(this.replicaBlocks(replay), this.runBlocks(replay));
        }
        return this.made || [];
    }

    /** @param {TellingBlock} block */
    describe(block) {
        return block.describe();
    }

    /**
     * @param {Replay} replay
     * @returns {TellingBlock[]}
     */
    runBlocks(replay) {
        return livesUnder(replay, this.chart.policy).flatMap(life => life.runs.flatMap(run => {
            const color = replay.index.accounts[life.job.account][1];
            const describe = () => this.describeRun(replay, life, run);
            const {from, until} = run;
            const mark = MARKS[run.outcome];
            return run.ranges.map(([first, count]) =>
                ({from, until, first, count, color, label: "", mark, describe}));
        }));
    }

    /**
     * @param {Replay} replay
     * @param {Life} life
     * @param {Run} run
     * @returns {Finding}
     */
    describeRun({index}, {job, runs, waited}, run) {
        const nodes = describeNodes(index, run.ranges);
        const more = nodes.length > 3 ? ` and ${nodes.length - 3} more` : "";
        const several = runs.length > 1;
        const facts = {
            "Name": job.name,
            "User": job.user,
            "Account": index.accounts[job.account][0],
            "GPUs": formatNumber(run.gpus),
            "Nodes": nodes.slice(0, 3).join(" ") + more,
            "Run": several ? `${runs.indexOf(run) + 1} of ${runs.length}` : "",
            "Submitted": formatMoment(index.period, job.submit),
            "Started": formatMoment(index.period, run.from),
            "Ended": formatMoment(index.period, run.until),
            "Waited": formatDuration(run.from - run.ready) + (run === runs[0] ? "" : " to resume"),
            "Waited in all": several ? formatDuration(waited) : "",
            "Outcome": run.outcome,
        };
        return {
            heading: `Job ${job.id}`,
            rows: Object.entries(facts).map(([label, value]) => ({label, value}))
                .filter(row => row.value),
            boxes: runs.flatMap(({from, until, ranges}) => ranges.map(([first, count]) =>
                outlineOf(this.chart, {from, until, first, count}))).slice(0, 500),
            address: `job=${job.row}`,
        };
    }

    /**
     * @param {Replay} replay
     * @returns {TellingBlock[]}
     */
    replicaBlocks({index}) {
        const replicas = index.policies[this.chart.policy].replicas;
        return replicas.map(([service, from, until, first, count]) => ({
            from, until, first, count, color: index.servicesColor,
            describe: () => ({
                heading: `Service ${index.services[service]}`,
                rows: [
                    {label: "Nodes", value: describeNodes(index, [[first, count]]).join(" ")},
                    {label: "Started", value: formatMoment(index.period, from)},
                    {label: "Ended", value: formatMoment(index.period, until)},
                ],
                boxes: [outlineOf(this.chart, {from, until, first, count})],
            }),
        }));
    }

    /**
     * @param {Replay} replay
     * @returns {TellingBlock[]}
     */
    cellBlocks({cells}) {
        const {period, policy, rows: gpus} = this.chart;
        const {gpusPerRow, step, rows} = cells[policy] || {gpusPerRow: 1, step: 1, rows: []};
        return rows.flatMap((row, number) => row.cells.flatMap((cell, column) => {
            if (cell.length === 0) {
                return [];
            }
            const {from, until, label} = stepAt({period, step}, period.begin, column);
            const first = number * gpusPerRow;
            const extent = {from, until, first, count: Math.min(gpusPerRow, gpus - first)};
            const [busy, color, , interruptions] = cell;
            const describe = () => ({
                heading: "Smaller runs, summed up",
                rows: [{label: "Nodes", value: row.name}, {label: "Time", value: label},
                    ...this.describeCell(cell)],
                boxes: [outlineOf(this.chart, extent)],
            });
            const mark = interruptions > 0 ? /** @type {const} */ ("dot") : undefined;
            return [{...extent, color, opacity: Math.max(busy, 1) / 100, mark, describe}];
        }));
    }

    /** @param {number[]} cell */
    describeCell([busy, color, lead, interruptions]) {
        const figure = /** @type {Element} */ (this.closest("figure"));
        const leader = /** @type {Element} */ (figure.querySelector(`li[data-color="${color}"]`));
        return [
            {label: "Busy", value: `${busy || "under 1"}% of what larger runs left`},
            {label: "Mostly", value: `${leader.textContent} (${lead}%)`, color},
            {label: "Cut short", value: String(interruptions)},
        ];
    }
}

customElements.define("gpu-map", GpuMap);
