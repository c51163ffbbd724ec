// What the mouse, a finger and the keyboard do to a chart over time.
/* global Dygraph */
/* exported CHART_KEYS, listenToReader, startDrag */
"use strict";

/** @typedef {TimePlot<{title: string, period: Period}>} AnyPlot */

const CHART_KEYS = "Arrow keys move the cursor, + and - zoom, and 0 shows all.";

/**
 * @param {AnyPlot} plot
 * @param {MouseEvent} event
 */
function pointAt(plot, event) {
    const {left, top, width, height} = plot.plot.getBoundingClientRect();
    const [across, down] = [(event.clientX - left) / width, (event.clientY - top) / height];
    const [from, until] = plot.shown();
    if (across >= 0 && across < 1 && down >= 0 && down < 1) {
        plot.moveTo({time: from + across * (until - from), down});
    } else {
        plot.dropCursor();
    }
}

/**
 * @param {AnyPlot} plot
 * @param {KeyboardEvent} event
 */
function pressKey(plot, event) {
    const [from, until] = plot.shown();
    const at = plot.cursor || {time: from, down: 0};
    /** @type {(time: number) => () => void} */
    const jump = time => () => plot.moveTo(plot.step({...at, time}, 0, 0));
    /** @type {(across: number, down: number) => () => void} */
    const arrow = (across, down) =>
        plot.cursor ? () => plot.moveTo(plot.step(at, across, down)) : jump(from);
    /** @type {Record<string, () => void>} */
    const actions = {
        "ArrowLeft": arrow(-1, 0),
        "ArrowRight": arrow(1, 0),
        "ArrowUp": arrow(0, -1),
        "ArrowDown": arrow(0, 1),
        "PageUp": jump(at.time - (until - from) / 10),
        "PageDown": jump(at.time + (until - from) / 10),
        "Home": jump(plot.chart.period.begin),
        "End": jump(plot.chart.period.end),
        "+": () => plot.zoomBy(1 / 2),
        "=": () => plot.zoomBy(1 / 2),
        "-": () => plot.zoomBy(2),
        "0": () => plot.showAll(),
        "Enter": () => plot.follow(),
        "Escape": () => plot.dropCursor(),
    };
    if (event.key in actions && !event.ctrlKey && !event.altKey && !event.metaKey) {
        event.preventDefault();
        actions[event.key]();
    }
}

/** @param {AnyPlot} plot */
function listenToReader(plot) {
    const surface = plot.surface;
    let pressedAt = NaN;
    let tappedAt = [NaN, NaN];
    surface.tabIndex = 0;
    surface.setAttribute("role", "application");
    surface.onkeydown = event => pressKey(plot, event);
    surface.onblur = surface.onpointercancel = () => plot.dropCursor();
    surface.onpointermove = event => pointAt(plot, event);
    surface.onpointerleave = event => event.pointerType === "touch" || plot.dropCursor();
    surface.onpointerdown = event => {
        // A finger cannot hover, so one tap reads out and only a second there leads on.
        const moved = Math.hypot(event.clientX - tappedAt[0], event.pageY - tappedAt[1]);
        const isFirstTap = event.pointerType === "touch" && !(plot.cursor && moved < 12);
        pressedAt = isFirstTap ? NaN : event.clientX;
        tappedAt = [event.clientX, event.pageY];
        surface.focus({preventScroll: true});
        pointAt(plot, event);
    };
    surface.addEventListener("click", event => {
        if (Math.abs(event.clientX - pressedAt) < 3) {
            plot.follow();
        }
    });
}

/**
 * Dragging picks a time to zoom to. With Shift dygraphs would pan, and leave other charts behind.
 * @type {(event: MouseEvent, graph: Dygraph, drag: object) => void}
 */
function startDrag(event, graph, drag) {
    if (!event.shiftKey && !event.altKey) {
        Dygraph.defaultInteractionModel.mousedown(event, graph, drag);
    }
}
