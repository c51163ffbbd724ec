/* What Slurm's commands print, and the contract and the mark in a job's comments. */
#include <string.h>

#include "engines/slurm/import/import.h"
#include "engines/slurm/limits/partition_rules.h"
#include "engines/slurm/listings/dependency.h"
#include "engines/slurm/listings/details.h"
#include "engines/slurm/listings/nodes.h"
#include "engines/slurm/listings/queue.h"
#include "engines/slurm/listings/settings.h"
#include "engines/slurm/translate/comment.h"
#include "engines/slurm/translate/needs.h"
#include "engines/slurm/translate/stop_signal.h"
#include "engines/slurm/translate/terms.h"
#include "formats/yaml/yaml_tree.h"
#include "fuzz/support/clusters.h"

static void check_comment(const char *comment, error *err)
{
    job_spec terms;
    name_table strings = {0};
    if (explained(slurm_comment_parse(comment, &terms, &strings, err), err))
        assert(terms.priority >= 0 && terms.priority <= MAX_PRIORITY && terms.signal >= 0 &&
               terms.rules.segment >= 0 && strlen(terms.class) <= MAX_WORD_LENGTH);
    names_free(&strings);
}

/* An undo becomes arguments of scontrol. */
static void check_mark(slurm_mark mark)
{
    assert(is_printable(mark.undo) && !strpbrk(mark.undo, " \"'"));
    name_table strings = {0};
    assert(mark.begin >= 0 &&
           slurm_is_plain(slurm_mark_original(mark, "ReqNodeList", "", &strings)));
    names_free(&strings);
}

static void check_terms(const slurm_row *row)
{
    slurm_partition managed = {"gpu", true, 2, 8, 4, 4};
    slurm_setup setup = {{&managed, 1, 1}, true};
    name_table strings = {0};
    slurm_reading read = slurm_terms_read(row, NULL, &setup, &strings);
    assert(read.terms.gpus >= 0 && read.terms.cpus >= 0);
    assert(read.terms.nodes >= 0 && read.terms.memory_mib >= 0);
    assert(slurm_needs_given(row, &read.terms).gpus >= 0);
    names_free(&strings);
    slurm_condition condition;
    for (const char *at = row->dependency; slurm_dependency_next(&at, &condition);)
        assert(condition.job >= 0 && condition.index >= NONE && condition.minutes >= 0);
}

static void check_queue(char *listing, error *err)
{
    slurm_rows rows = {0};
    name_table strings = {0};
    if (explained(slurm_queue_parse(listing, (slurm_queue_format){"|xxxxxxxxxx", 0}, &rows,
                                    &strings, err),
                  err)) {
        ARRAY_EACH (row, &rows) {
            assert(row->id > 0 && row->nodes >= 0 && row->time_limit > 0 && row->submitted >= 0);
            check_terms(row);
            check_mark(row->mark);
        }
    }
    ARRAY_FREE(&rows);
    names_free(&strings);
}

/* Whatever the accounts and QOS are called, the result is YAML. */
static void check_import(const char *listing, bool of_qos, error *err)
{
    slurm_settings settings = {text_formatted("AccountingStorageEnforce=limits\nPreemptType="
                                              "preempt/qos\nPriorityWeightQOS=1\n")};
    slurm_settings_cut(&settings);
    slurm_listings listings = {0};
    text_append(of_qos ? &listings.qos : &listings.associations, listing);
    text_append(&listings.partitions, listing);
    text yaml = {0};
    notes remarks = {0};
    if (explained(slurm_import(&settings, "slurm.conf", NULL, &listings, &yaml, &remarks, err),
                  err)) {
        input *source = open_own(text_string(&yaml));
        yaml_tree *tree = yaml_tree_read(source, err);
        assert(tree);
        yaml_tree_destroy(tree);
        input_close(source);
    }
    notes_free(&remarks);
    text_free(&yaml);
    slurm_listings_free(&listings);
    slurm_settings_free(&settings);
}

/* A zero byte ends each line. */
static void check_settings(sample given)
{
    slurm_settings settings = {0};
    text_append_bytes(&settings.lines, (const char *)given.bytes, given.length);
    assert(slurm_settings_release(&settings) >= 0);
    if (slurm_setting_has(&settings, "GresTypes", "gpu"))
        assert(strcasestr(slurm_setting(&settings, "GresTypes"), "gpu"));
    slurm_settings_free(&settings);
}

static void check_nodes(char *listing, error *err)
{
    slurm_nodes nodes = {0};
    slurm_layouts layouts = {0};
    char *copy = memory_copy_string(listing);
    slurm_layouts_parse(&layouts, copy);
    free(copy);
    if (explained(slurm_nodes_parse(listing, &layouts, &nodes, err), err))
        ARRAY_EACH (each, &nodes)
            assert(*each->name && each->cpus >= 0 && each->memory_mib >= 0);
    ARRAY_FREE(&nodes);
    slurm_layouts_free(&layouts);
}

static void check_reservations(char *listing)
{
    name_table strings = {0};
    queue_snapshot snapshot = {0};
    slurm_node host = {.name = "n1", .cpus = 8};
    slurm_magnets magnets = {0};
    slurm_reservations_parse(listing, &(slurm_nodes){&host, 1, 1}, &strings, &snapshot, &magnets);
    ARRAY_FREE(&magnets);
    assert(host.cpus > 0);
    ARRAY_EACH (window, &snapshot.windows)
        assert(window->from < window->until && window->until <= MAX_DURATION);
    ARRAY_FREE(&snapshot.windows);
    names_free(&strings);
}

static void check_topology(char *listing, error *err)
{
    topology_outline outline = {0};
    notes remarks = {0};
    cluster_builder builder = {.site = cluster_create(), .remarks = &remarks};
    if (explained(slurm_topology_parse(listing, &outline, err) &&
                      outline_apply(&outline, UNKNOWN_NODE_ADDED, &builder, err),
                  err))
        check_cluster(builder.site);
    builder_free(&builder);
    cluster_destroy(builder.site);
    notes_free(&remarks);
    outline_free(&outline);
}

static void check_details(char *record)
{
    slurm_details details = {0};
    slurm_details_parse(record, "name", &details);
    assert(slurm_is_plain(details.excluded) && details.segment >= 0 && details.throttle >= 0);
    slurm_details_free(&details);
}

/* A user's own text stands in all three places. */
static void check_script(const char *script)
{
    slurm_stop_signal chosen =
        slurm_stop_signal_for(&blank_job_spec, &(slurm_stop_facts){script, script, script});
    assert(chosen.signal > 0 && chosen.signal <= MAX_SIGNAL && chosen.grace >= 0);
}

/* Form feeds part the four listings. */
static void check_limits(char *listings)
{
    slurm_limits limits = {0};
    slurm_limits_parse_qos(&limits, strsep(&listings, "\f"));
    if (listings)
        slurm_limits_parse_associations(&limits, strsep(&listings, "\f"));
    if (listings)
        slurm_limits_parse_usage(&limits, strsep(&listings, "\f"));
    slurm_rules rules = {.accounts_inherit = true};
    if (listings)
        slurm_rules_parse(&rules, listings);
    slurm_consumer job = {"ann",  "v", "normal", "gpu", slurm_rules_qos(&rules, "gpu"),
                          "a100", 2,   4,        1,     .time = HOUR};
    slurm_tally used = {0};
    text why = {0};
    slurm_limits_charge(&limits, &job, &used);
    bool allowed = slurm_rules_allow(&rules, &limits, &job, &why) &&
                   slurm_limits_allow(&limits, &job, &used, &why);
    assert(allowed == (why.length == 0));
    text_free(&why);
    slurm_tally_free(&used);
    slurm_rules_free(&rules);
    slurm_limits_free(&limits);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    sample given = {bytes, length};
    char selector = sample_take_selector(&given);
    char *string = sample_string(given);
    error err = {""};
    if (selector == 'q')
        check_queue(string, &err);
    else if (selector == 'a' || selector == 'Q')
        check_import(string, selector == 'Q', &err);
    else if (selector == 's')
        check_settings(given);
    else if (selector == 'n')
        check_nodes(string, &err);
    else if (selector == 'r')
        check_reservations(string);
    else if (selector == 't')
        check_topology(string, &err);
    else if (selector == 'd')
        check_details(string);
    else if (selector == 'l')
        check_limits(string);
    else if (selector == 'b')
        check_script(string);
    else if (selector == 'm')
        check_mark(slurm_mark_read(string));
    else
        check_comment(string, &err);
    free(string);
    return 0;
}
