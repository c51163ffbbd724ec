// The one switch that chooses which policy a report's panels show.
/* exported choosePolicy, chosenPolicy */
"use strict";

const policyButtons = [...document.querySelectorAll(".choices button")];

/** Its place among the policies. */
function chosenPolicy() {
    return policyButtons.findIndex(each => each.getAttribute("aria-pressed") === "true");
}

/** @param {string | null} name which changes nothing unless it is a policy's */
function choosePolicy(name) {
    if (policyButtons.some(each => each.textContent === name)) {
        for (const each of policyButtons) {
            each.setAttribute("aria-pressed", String(each.textContent === name));
        }
        for (const panel of document.querySelectorAll(".panel")) {
            panel.classList.toggle("chosen", panel.children[0].textContent === name);
        }
    }
}

for (const each of policyButtons) {
    each.addEventListener("click", () => choosePolicy(each.textContent));
}
choosePolicy(policyButtons[policyButtons.length - 1].textContent);
