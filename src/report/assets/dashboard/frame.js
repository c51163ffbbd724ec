// What surrounds every view: the way to the others, the search, and notices about the daemon.
/* global addressOf, element, having, keyed, link, oldestAnswerTime, present, remark, styled */
/* global when */
/* exported drawBar, drawFooter, drawNotices */
"use strict";

const TABS = [["", "Overview"], ["jobs", "Jobs"], ["mine", "My jobs"], ["plan", "Plan"],
    ["nodes", "Nodes"], ["accounts", "Budgets"], ["services", "Services"]];

/**
 * @param {Address} address
 * @param {Status | undefined} status
 */
function drawBar({view}, status) {
    const tabs = TABS.map(([name, label]) =>
        having(link(addressOf(name), label), {"aria-current": name === view ? "page" : "false"}));
    const search = having(element("input"), {"type": "search", "name": "find",
        "placeholder": "Find a job", "aria-label": "Find a job"});
    // Slurm's jobs and nodes are only as fresh as the last reading of them.
    const read = status && status.survey && status.survey.stale && status.survey.at;
    return [
        styled("b", "brand", "mete"),
        element("nav", ...tabs),
        having(element("form", search), {role: "search"}),
        styled("span", "age", status ? `As of ${when(read || oldestAnswerTime(), true)}` : ""),
        styled("span", "printed", new Date()
            .toLocaleDateString("en-GB", {day: "numeric", month: "long", year: "numeric"})),
    ];
}

/** @param {Feed<Status>} feed */
function drawNotices({value: status, fault}) {
    const survey = status && status.survey;
    const since = survey && survey.at ? `since ${when(survey.at, true)}` : "yet";
    const notices = present([
        fault && `mete is not answering.${status ? " This is the last that it said." : ""}`,
        status && status.store_full && "The store cannot be written, so new jobs are refused. " +
            "Make room on the disk of the state folder.",
        survey && survey.stale && `Slurm has not answered ${since}, so jobs and nodes may be out ` +
            "of date. The daemon's log has the cause.",
        survey && survey.shadow && "Shadow mode: Slurm decides, and mete only watches. Places, " +
            "starts and reasons are what mete would do.",
    ]);
    return notices.map(words => keyed(String(words), styled("p", "alarm", words)));
}

/** @param {Status} status */
function drawFooter({version, engine}) {
    return keyed("footer",
        remark(`mete ${version}, with the ${engine} engine. Times are in this browser's zone.`));
}
