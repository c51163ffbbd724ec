/* Matches the words of a command line with a command's declared options and operands. */
#include "options/options.h"

#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/match.h"
#include "base/suggest.h"

/* A declared option, bound to the member that it fills. */
typedef struct {
    const option *declared;
    void *member; /* NULL when only looking ahead */
    bool given;
} option_slot;

typedef struct {
    const command_spec *syntax;
    ARRAY(option_slot) slots;
    char **next, **end; /* the words not yet read */
    bool only_operands, took_rest, wants_help;
    const option *lacks_value; /* the option after which the words ran out */
    error *err;
} option_parser;

typedef struct {
    char string[64];
} option_label;

static option_label label_of(const option *declared)
{
    option_label label;
    snprintf(label.string, sizeof label.string, "%s%s", declared->name ? "--" : "",
             declared->name ? declared->name : declared->value);
    return label;
}

static void bind_slots(option_parser *self, void *args)
{
    const option_group *groups = self->syntax->groups;
    for (int i = 0; i < MAX_OPTION_GROUPS && groups[i].options; i++)
        for (const option *each = groups[i].options; each->help; each++)
            ARRAY_PUSH(&self->slots,
                       (option_slot){.declared = each,
                                     .member = args ? (char *)args + groups[i].offset + each->offset
                                                    : NULL});
}

static bool check_no_clash(const option_parser *self, const option_slot *target)
{
    const option *declared = target->declared;
    if (target->given && declared->value && !declared->repeats)
        return error_set(self->err, "%s is given twice; keep one", label_of(declared).string);
    ARRAY_EACH (other, &self->slots)
        if (other != target && other->given && other->member == target->member)
            return error_set(self->err, "%s and %s contradict each other; keep one",
                             label_of(other->declared).string, label_of(declared).string);
    return true;
}

static bool fill(const option_parser *self, option_slot *target, const char *word)
{
    if (target->member && !check_no_clash(self, target))
        return false;
    target->given = true;
    const option *declared = target->declared;
    return !target->member || declared->read(declared, word, target->member, self->err) ||
           error_locate(self->err, (place){.field = label_of(declared).string});
}

/* `attached` is the value if it came in the option's own word, and otherwise NULL. */
static bool take_option(option_parser *self, option_slot *target, const char *attached)
{
    const option *declared = target->declared;
    option_label label = label_of(declared);
    if (!declared->value && attached)
        return error_set(self->err, "%s takes no value; write it alone", label.string);
    if (!declared->value || attached)
        return fill(self, target, attached);
    if (self->next == self->end)
        self->lacks_value = declared;
    /* `--report --json` is a forgotten value far more often than a file with an odd name. */
    if (self->next == self->end || has_prefix(*self->next, "--"))
        return error_set(self->err, "%s needs a value; write %s %s", label.string, label.string,
                         declared->value);
    return fill(self, target, *self->next++);
}

static bool refuse_unknown(const option_parser *self, const char *word)
{
    const char *name = word + strspn(word, "-");
    char *typed = memory_copy_text(name, strcspn(name, "="));
    suggestion guess = {.typed = typed};
    suggestion_offer(&guess, "help");
    ARRAY_EACH (each, &self->slots) {
        if (each->declared->name)
            suggestion_offer(&guess, each->declared->name);
        if (each->declared->alias)
            suggestion_offer(&guess, each->declared->alias);
    }
    free(typed);
    int shown = (int)strcspn(word, "=");
    if (guess.nearest)
        return error_set(self->err, "unknown option %.*s; did you mean --%s?", shown, word,
                         guess.nearest);
    return error_set(self->err, "unknown option %.*s; `mete %s --help` lists the options", shown,
                     word, self->syntax->name);
}

static bool spells(const char *name, const char *typed, size_t length)
{
    return name && strlen(name) == length && memcmp(name, typed, length) == 0;
}

/* The option that "name" or "name=value" names, or NULL. */
static option_slot *find_named(const option_parser *self, const char *typed)
{
    size_t length = strcspn(typed, "=");
    ARRAY_EACH (each, &self->slots)
        if (spells(each->declared->name, typed, length) ||
            spells(each->declared->alias, typed, length))
            return each;
    return NULL;
}

static option_slot *find_lettered(const option_parser *self, char letter)
{
    ARRAY_EACH (each, &self->slots)
        if (each->declared->letter == letter)
            return each;
    return NULL;
}

static bool take_long(option_parser *self, const char *word)
{
    option_slot *target = find_named(self, word + 2);
    if (!target)
        return refuse_unknown(self, word);
    const char *equals = strchr(word, '=');
    return take_option(self, target, equals ? equals + 1 : NULL);
}

static bool take_letters(option_parser *self, const char *word)
{
    /* `-partition` has lost a dash; it is not -p with the value "artition". */
    if (word[2] && find_named(self, word + 1))
        return refuse_unknown(self, word);
    for (const char *letter = word + 1; *letter; letter++) {
        option_slot *target = find_lettered(self, *letter);
        if (!target)
            return refuse_unknown(self, word);
        if (target->declared->value)
            return take_option(self, target, letter[1] ? letter + 1 : NULL);
        if (!take_option(self, target, NULL))
            return false;
    }
    return true;
}

/* The operand that the next word would fill, or NULL. */
static option_slot *find_open_operand(const option_parser *self)
{
    ARRAY_EACH (each, &self->slots)
        if (!each->declared->name && (!each->given || each->declared->repeats))
            return each;
    return NULL;
}

static bool take_operand(option_parser *self, const char *word)
{
    option_slot *target = find_open_operand(self);
    if (!target)
        return error_set(self->err, "unexpected argument \"%s\"; `mete %s --help` shows the usage",
                         word, self->syntax->name);
    if (!target->declared->takes_rest)
        return fill(self, target, word);
    if (target->member)
        *(char ***)target->member = self->next - 1;
    target->given = self->took_rest = true;
    self->next = self->end;
    return true;
}

bool options_means_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* "-" is standard input, and "-5" a number. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

static bool take_words(option_parser *self)
{
    bool fine = true;
    while (fine && self->next < self->end && !self->wants_help) {
        const char *word = *self->next++;
        if (self->only_operands || !is_option(word))
            fine = take_operand(self, word);
        else if (strcmp(word, "--") == 0)
            self->only_operands = true;
        else if (options_means_help(word))
            self->wants_help = true;
        else
            fine = word[1] == '-' ? take_long(self, word) : take_letters(self, word);
    }
    return fine;
}

static bool check_required(const option_parser *self)
{
    ARRAY_EACH (each, &self->slots)
        if (each->declared->required && !each->given)
            return error_set(self->err, "%s is missing (%s); `mete %s --help` shows the usage",
                             label_of(each->declared).string, each->declared->help,
                             self->syntax->name);
    return true;
}

options_result options_read(const command_spec *syntax, int argc, char **argv, void *args,
                            error *err)
{
    option_parser self = {.syntax = syntax, .next = argv + 1, .end = argv + argc, .err = err};
    bind_slots(&self, args);
    bool fine = take_words(&self) && (self.wants_help || check_required(&self));
    ARRAY_FREE(&self.slots);
    if (!fine)
        return OPTIONS_WRONG;
    return self.wants_help ? OPTIONS_WANT_HELP : OPTIONS_READ;
}

options_next_word options_look_ahead(const command_spec *syntax, int count, char **words)
{
    error ignored;
    option_parser self = {
        .syntax = syntax, .next = words, .end = words + count - 1, .err = &ignored};
    bind_slots(&self, NULL);
    const char *last = words[count - 1];
    options_next_word next = {0};
    if (take_words(&self)) {
        bool has_value = !self.only_operands && has_prefix(last, "--") && strchr(last, '=');
        const option_slot *target =
            has_value ? find_named(&self, last + 2) : find_open_operand(&self);
        next.value_of = target ? target->declared : NULL;
        next.may_be_option = !self.only_operands && !has_value;
        next.in_rest = self.took_rest;
    } else {
        next.value_of = self.lacks_value;
    }
    ARRAY_FREE(&self.slots);
    return next;
}
