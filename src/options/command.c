/* Passes a command line, or a question about one, on to the command that it names, and answers
 * for that command if it is asked for its help, its manual or its completions. */
#include "options/options.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "options/console.h"

/* mete itself is the command whose name is empty. */
static const char *gap_after(const command_spec *menu)
{
    return *menu->name ? " " : "";
}

static const char *verb_of(const menu_entry *entry)
{
    const char *space = strrchr(entry->command->name, ' ');
    return space ? space + 1 : entry->command->name;
}

static int run_entry(const menu_entry *entry, int argc, char **argv)
{
    const command_spec *command = entry->command;
    return (command->take_words ? command->take_words : command_execute)(command, argc, argv);
}

static int longest_verb(const command_spec *menu)
{
    int longest = 0;
    for (const menu_entry *each = menu->verbs; each < menu->verbs + menu->verb_count; each++)
        if (each->command)
            longest = max_int(longest, (int)strlen(verb_of(each)));
    return longest;
}

static int print_overview(const command_spec *menu)
{
    terminal screen = console_terminal(stdout);
    terminal_wrap(&screen, 0, menu->about);
    putchar('\n');
    terminal_write(&screen, STYLE_BOLD, "Usage:");
    printf(" mete %s%sCOMMAND [options]\n", menu->name, gap_after(menu));
    if (menu->verbs[0].command)
        options_print_heading(&screen, "Commands");
    int width = longest_verb(menu);
    for (const menu_entry *each = menu->verbs; each < menu->verbs + menu->verb_count; each++) {
        if (each->command)
            printf("  %-*s  %s\n", width, verb_of(each), each->summary);
        else
            options_print_heading(&screen, each->summary);
    }
    if (menu->examples[0])
        options_print_heading(&screen, "Examples");
    for (int i = 0; i < MAX_EXAMPLES && menu->examples[i]; i++)
        printf("  %s\n", menu->examples[i]);
    if (menu->advice)
        printf("\n%s\n", menu->advice);
    return EXIT_OK;
}

static const menu_entry *find(const command_spec *menu, const char *name)
{
    for (const menu_entry *each = menu->verbs; each < menu->verbs + menu->verb_count; each++)
        if (each->command && strcmp(verb_of(each), name) == 0)
            return each;
    return NULL;
}

static int refuse(const command_spec *menu, const char *name)
{
    suggestion guess = {.typed = name + strspn(name, "-")};
    for (const menu_entry *each = menu->verbs; each < menu->verbs + menu->verb_count; each++)
        if (each->command)
            suggestion_offer(&guess, verb_of(each));
    if (guess.nearest)
        return console_refuse("unknown command \"%s\"; did you mean `mete %s%s%s`?", name,
                              menu->name, gap_after(menu), guess.nearest);
    return console_refuse("unknown command \"%s\"; `mete %s%s--help` lists the commands", name,
                          menu->name, gap_after(menu));
}

/* argv is NAME --manual. Each command is asked the same in its turn. */
static int print_manual(const command_spec *menu, char **argv)
{
    int status = EXIT_OK;
    for (int i = 0; i < menu->verb_count && status == EXIT_OK; i++) {
        const menu_entry *each = &menu->verbs[i];
        if (!each->command) {
            options_print_manual_heading(each->summary);
            continue;
        }
        char *name = memory_copy_string(verb_of(each));
        status = run_entry(each, 2, (char *[]){name, argv[1], NULL});
        free(name);
    }
    return status;
}

/* argv is NAME --complete [COMMAND WORD...] PARTIAL. */
static int complete(const command_spec *menu, int argc, char **argv)
{
    if (argc <= 3) {
        for (const menu_entry *each = menu->verbs; each < menu->verbs + menu->verb_count; each++)
            if (each->command)
                printf("%s\t%s\n", verb_of(each), each->summary);
        return EXIT_OK;
    }
    const menu_entry *chosen = find(menu, argv[2]);
    if (!chosen)
        return EXIT_OK;
    char *name = argv[2];
    argv[2] = argv[1];
    argv[1] = name;
    return run_entry(chosen, argc - 1, argv + 1);
}

static int choose_verb(const command_spec *menu, int argc, char **argv)
{
    if (argc < 2 || options_means_help(argv[1]))
        return print_overview(menu);
    if (strcmp(argv[1], OPTIONS_MANUAL) == 0)
        return print_manual(menu, argv);
    if (strcmp(argv[1], OPTIONS_COMPLETE) == 0)
        return complete(menu, argc, argv);
    const menu_entry *chosen = find(menu, argv[1]);
    return chosen ? run_entry(chosen, argc - 1, argv + 1) : refuse(menu, argv[1]);
}

static int read_and_run(const command_spec *self, int argc, char **argv)
{
    void *args = memory_copy(self->defaults, self->args_size, 1);
    error err;
    options_result result = options_read(self, argc, argv, args, &err);
    int status = EXIT_OK;
    terminal screen = console_terminal(stdout);
    if (result == OPTIONS_WANT_HELP)
        options_print_help(self, &screen);
    else
        status = result == OPTIONS_READ ? self->run(args) : console_error(&err);
    for (int i = 0; i < MAX_OPTION_GROUPS && self->groups[i].options; i++)
        for (const option *each = self->groups[i].options; each->help; each++)
            if (each->release)
                each->release((char *)args + self->groups[i].offset + each->offset);
    free(args);
    return status;
}

int command_execute(const command_spec *self, int argc, char **argv)
{
    if (self->verbs)
        return choose_verb(self, argc, argv);
    if (argc > 1 && strcmp(argv[1], OPTIONS_MANUAL) == 0)
        options_print_manual(self);
    else if (argc > 1 && strcmp(argv[1], OPTIONS_COMPLETE) == 0)
        options_print_completions(self, argc - 2, argv + 2);
    else
        return read_and_run(self, argc, argv);
    return EXIT_OK;
}
