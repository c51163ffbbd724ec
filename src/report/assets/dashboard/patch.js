// Makes the page match a fresh drawing of it by changing only what differs, so that the reader's
// focus, selection and place outlast each refresh. Siblings are matched by `data-key`, or in order.
/* exported keyed, patchChildren */
"use strict";

/**
 * @param {string | number} key
 * @param {HTMLElement} node
 */
function keyed(key, node) {
    node.dataset.key = String(key);
    return node;
}

/** @param {Node} node */
function identity(node) {
    return node instanceof HTMLElement ? `${node.nodeName} ${node.dataset.key}` : node.nodeName;
}

/**
 * Moving a node would take these away.
 * @param {Node} node
 */
function holdsReader(node) {
    const selection = getSelection();
    return node.contains(document.activeElement) ||
        (selection !== null && node.contains(selection.anchorNode));
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} fresh
 */
function patchAttributes(shown, fresh) {
    for (const name of shown.getAttributeNames().filter(each => !fresh.hasAttribute(each))) {
        shown.removeAttribute(name);
    }
    for (const {name, value} of fresh.attributes) {
        if (shown.getAttribute(name) !== value) {
            shown.setAttribute(name, value);
        }
    }
}

/**
 * A chart draws its own children, and its legend remembers what was pressed.
 * @param {HTMLElement} shown
 * @param {HTMLElement} fresh
 */
function patchElement(shown, fresh) {
    if (fresh.dataset.chart !== undefined) {
        if (shown.dataset.chart !== fresh.dataset.chart) {
            shown.dataset.chart = fresh.dataset.chart;
        }
    } else if (!fresh.matches(".legend") || shown.textContent !== fresh.textContent) {
        patchAttributes(shown, fresh);
        patchChildren(shown, [...fresh.childNodes]);
    }
    if (shown instanceof HTMLInputElement && shown !== document.activeElement) {
        shown.value = shown.defaultValue;
    }
}

/**
 * For each fresh node, the child that it will become, or else itself. Removes the other children.
 * @param {Element} parent
 * @param {Node[]} fresh
 */
function matchChildren(parent, fresh) {
    /** @type {Map<string, ChildNode[]>} */
    const spare = new Map();
    for (const child of parent.childNodes) {
        spare.set(identity(child), [...spare.get(identity(child)) || [], child]);
    }
    const matches = fresh.map(node => (spare.get(identity(node)) || []).shift() || node);
    [...spare.values()].flat().forEach(child => child.remove());
    return matches;
}

/**
 * @param {Element} parent
 * @param {Node[]} fresh
 */
function patchChildren(parent, fresh) {
    matchChildren(parent, fresh).forEach((node, index) => {
        while (parent.childNodes[index] !== node) {
            if (holdsReader(node)) {
                parent.append(parent.childNodes[index]);
            } else {
                parent.insertBefore(node, parent.childNodes[index] || null);
            }
        }
        const wanted = fresh[index];
        if (node !== wanted && node instanceof HTMLElement && wanted instanceof HTMLElement) {
            patchElement(node, wanted);
        } else if (node.nodeValue !== wanted.nodeValue) {
            node.nodeValue = wanted.nodeValue;
        }
    });
}
