// Everything that the reader has chosen is in the address, as in #/jobs/12 or #/jobs?user=ann. So
// each view can be bookmarked, sent on, and left by the browser's Back.
/* exported addressOf, addressWith, presentAddress, queryOf */
"use strict";

/**
 * @typedef {Record<string, string | number | undefined>} Settings
 * @typedef {{view: string, subject: string, settings: Record<string, string | undefined>}} Address
 */

/**
 * Leaves out the settings that are blank.
 * @param {Settings} settings
 */
function queryOf(settings) {
    const stated = Object.entries(settings).filter(([, value]) => value || value === 0);
    const query = String(new URLSearchParams(stated.map(([key, value]) => [key, String(value)])));
    return query && `?${query}`;
}

/**
 * @param {string} view
 * @param {Settings} settings
 */
function addressOf(view, subject = "", settings = {}) {
    const path = subject && `/${encodeURIComponent(subject).replace(/%2F/g, "/")}`;
    return `#/${view}${path}${queryOf(settings)}`;
}

/** @param {string} escaped */
function unescaped(escaped) {
    try {
        return decodeURIComponent(escaped);
    } catch (malformed) {
        return escaped;
    }
}

/** @returns {Address} */
function presentAddress() {
    const [, view, subject, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)(.*)/) || [];
    const settings = Object.fromEntries(new URLSearchParams(query));
    return {view, subject: unescaped(subject), settings};
}

/**
 * The present view, with some settings changed.
 * @param {Settings} changes
 */
function addressWith(changes) {
    const {view, subject, settings} = presentAddress();
    return addressOf(view, subject, {...settings, ...changes});
}
