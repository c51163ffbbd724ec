/* What Slurm's commands print, and the contract and the mark in a job's comments. */
#include <string.h>

#include "engines/slurm/account_listing.h"
#include "engines/slurm/comment.h"
#include "engines/slurm/queue_listing.h"
#include "engines/slurm/settings.h"
#include "formats/yaml_tree.h"
#include "fuzz/support/sample.h"

static void check_comment(const char *comment, error *err)
{
    slurm_contract terms;
    if (explained(slurm_comment_parse(comment, &terms, err), err))
        assert(terms.priority >= 0 && terms.priority <= HIGHEST_PRIORITY && terms.signal >= 0 &&
               terms.rules.segment >= 0 && strlen(terms.class) <= LONGEST_COMMENT_WORD);
}

/* An undo becomes arguments of scontrol. */
static void check_mark(slurm_mark mark)
{
    assert(is_printable(mark.undo) && !strpbrk(mark.undo, " \"'"));
    const char *value = NULL;
    int length = 0;
    if (slurm_mark_find(mark, "ReqNodeList", &value, &length))
        assert(length >= 0 && (size_t)length <= strlen(value));
}

static void check_queue(char *listing, error *err)
{
    slurm_rows rows = {0};
    if (explained(slurm_queue_parse(listing, (slurm_separator){"|x"}, &rows, err), err)) {
        ARRAY_EACH (row, &rows) {
            assert(row->id > 0 && row->nodes >= 0 && row->time_limit > 0 && row->submitted >= 0);
            check_comment(row->comment, err);
            check_mark(row->mark);
        }
    }
    ARRAY_FREE(&rows);
}

/* Whatever the accounts are called, the result is YAML. */
static void check_accounts(char *listing, error *err)
{
    text yaml = {0};
    notes remarks = {0};
    if (explained(slurm_accounts_convert(listing, &yaml, &remarks, err), err)) {
        input *source = open_own(text_string(&yaml));
        yaml_tree *tree = yaml_tree_read(source, err);
        assert(tree);
        yaml_tree_destroy(tree);
        input_close(source);
    }
    notes_free(&remarks);
    text_free(&yaml);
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

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    sample given = {bytes, length};
    char selector = sample_take_selector(&given);
    char *string = sample_string(given);
    error err = {""};
    if (selector == 'q')
        check_queue(string, &err);
    else if (selector == 'a')
        check_accounts(string, &err);
    else if (selector == 's')
        check_settings(given);
    else if (selector == 'm')
        check_mark(slurm_mark_read(string));
    else
        check_comment(string, &err);
    free(string);
    return 0;
}
