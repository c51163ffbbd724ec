/* The commands, each in a file of its name and listed in main.c's table. A command gets its own
 * name as argv[0], and returns the exit status. */
#ifndef METE_CLI_COMMANDS_H
#define METE_CLI_COMMANDS_H

typedef int command_function(int argc, char **argv);

command_function command_replay;
command_function command_convert;
command_function command_generate;
command_function command_verify;
command_function command_audit;

#endif
