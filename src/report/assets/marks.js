// Lets a finger and the arrow keys reach the titles of a drawing's marks, as a mouse does.
/* global hideReadout, showReadout */
"use strict";

/** @type {Record<string, [number, number]>} */
const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

/** @param {Element} mark */
function centreOf(mark) {
    const {x, y, width, height} = mark.getBoundingClientRect();
    return {x: x + width / 2, y: y + height / 2};
}

/**
 * The nearest mark in line with this one, in a direction; or this one, if there is none.
 * @param {Element[]} marks
 * @param {Element} from
 * @param {[number, number]} direction
 */
function neighbourOf(marks, from, [across, down]) {
    const origin = centreOf(from);
    let [nearest, least] = [from, Infinity];
    for (const mark of marks) {
        const {x, y} = centreOf(mark);
        const ahead = (x - origin.x) * across + (y - origin.y) * down;
        const aside = Math.abs((x - origin.x) * down + (y - origin.y) * across);
        if (ahead > 0 && ahead < least && aside < 1) {
            [nearest, least] = [mark, ahead];
        }
    }
    return nearest;
}

/** @param {SVGSVGElement} chart */
function watchMarks(chart) {
    const marks = [...chart.querySelectorAll("rect")].filter(mark => mark.textContent);
    /** @param {Element | undefined} chosen */
    const choose = chosen => {
        marks.forEach(mark => mark.classList.toggle("current", mark === chosen));
        if (chosen) {
            const {x, y} = centreOf(chosen);
            showReadout({heading: chosen.textContent || "", rows: []}, x, y);
        } else {
            hideReadout();
        }
    };
    chart.tabIndex = 0;
    chart.setAttribute("role", "application");
    chart.onblur = () => choose(undefined);
    chart.onclick = ({target}) => choose(marks.find(mark => mark === target));
    chart.onkeydown = event => {
        const current = chart.querySelector(".current");
        if (event.key in ARROWS) {
            event.preventDefault();
            choose(current ? neighbourOf(marks, current, ARROWS[event.key]) : marks[0]);
        }
    };
}

for (const chart of document.querySelectorAll("svg.chart")) {
    watchMarks(/** @type {SVGSVGElement} */ (chart));
}
