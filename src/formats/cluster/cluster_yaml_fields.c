/* Reads a map of the cluster file into a struct, by a table of fields (model/fields.h). */
#include "formats/cluster/cluster_yaml.h"

#include <string.h>

#include "formats/yaml/yaml_fields.h"

bool cluster_yaml_read_share(const yaml_value *value, double *share, error *err)
{
    if (value->kind == VALUE_SCALAR && strchr(value->scalar, '%'))
        return error_at(err, value->where,
                        "a share is relative to those of its siblings; leave out the \"%%\"");
    if (!yaml_as_number(value, share, err))
        return false;
    if (*share < 0)
        return error_at(err, value->where, "the share %.60s is negative; write 0 or more",
                        value->scalar);
    if (*share > MAX_SHARE || (*share > 0 && *share < MIN_SHARE))
        return error_at(err, value->where,
                        "the share %.60s is out of range; write 0, or from %g to %g", value->scalar,
                        MIN_SHARE, MAX_SHARE);
    return true;
}

static bool append_word(void *words, const char *word, error *err)
{
    (void)err;
    ARRAY_PUSH((string_list *)words, memory_copy_string(word));
    return true;
}

static bool append_name(void *names, const char *name, error *err)
{
    if (strchr(name, ','))
        return error_set(err, "\"%.60s\" is not one name; write a list, such as [ann, bob]", name);
    return append_word(names, name, err);
}

/* A list is a program and its arguments; a line is for the shell. */
static bool read_command(const yaml_value *value, string_list *into, error *err)
{
    if (value->children.count == 0 && !*value->scalar)
        return error_at(err, value->where, "it is empty; give a line of shell, or a list of words");
    if (value->kind == VALUE_SCALAR) {
        append_word(into, "/bin/sh", err);
        append_word(into, "-c", err);
    }
    return yaml_each_text(value, append_word, into, err);
}

static bool read_value(const yaml_value *value, const field_spec *row, void *member, error *err)
{
    switch (row->syntax) {
    case SYNTAX_BOOLEAN:
        return yaml_as_boolean(value, member, err);
    case SYNTAX_INTEGER:
        return yaml_as_int(value, (int)row->low, (int)row->high, member, err);
    case SYNTAX_DURATION:
        return yaml_as_duration(value, row->low, row->high, member, err);
    case SYNTAX_SHARE:
        return cluster_yaml_read_share(value, member, err);
    case SYNTAX_TEXT:
        *(char **)member = memory_copy_string(value->scalar);
        return yaml_as_text(value, &(const char *){NULL}, err);
    case SYNTAX_NAMES:
        return yaml_each_text(value, append_name, member, err);
    case SYNTAX_COMMAND:
        return read_command(value, member, err);
    case SYNTAX_NONE:
    case SYNTAX_CUSTOM:
        break;
    }
    return true;
}

static bool check_keys(const yaml_value *map, const field_spec *table, const char *other_keys,
                       error *err)
{
    ARRAY(const char *) keys = {0};
    for (const field_spec *row = table; row->name; row++)
        if (row->key)
            ARRAY_PUSH(&keys, row->key);
    char *others = memory_copy_string(other_keys);
    for (char *rest = others; rest;)
        ARRAY_PUSH(&keys, strsep(&rest, " "));
    ARRAY_PUSH(&keys, NULL);
    bool ok = yaml_expect_keys(map, keys.items, err);
    ARRAY_FREE(&keys);
    free(others);
    return ok;
}

bool cluster_yaml_check_nesting(const yaml_value *map, const field_spec *table, const char *section,
                                error *err)
{
    for (const field_spec *row = table; row->name; row++) {
        const yaml_value *stray = row->key ? yaml_find(map, row->key) : NULL;
        if (stray)
            return error_at(err, stray->where, "this key belongs under \"%s\"; indent it there",
                            section);
    }
    return true;
}

bool cluster_yaml_read_fields(const yaml_value *map, const field_spec *table,
                              const char *other_keys, void *into, error *err)
{
    bool ok = check_keys(map, table, other_keys, err);
    for (const field_spec *row = table; ok && row->name; row++) {
        const yaml_value *value = row->key ? yaml_find(map, row->key) : NULL;
        if (value)
            ok = read_value(value, row, (char *)into + row->offset, err);
        else if (row->example)
            ok = yaml_require(map, row->key, row->example, err);
    }
    return ok;
}
