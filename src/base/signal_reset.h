/* For a child process, which inherits its parent's handlers and mask. */
#ifndef METE_BASE_SIGNAL_RESET_H
#define METE_BASE_SIGNAL_RESET_H

/* Gives every signal its default action, and blocks none. */
void reset_signals(void);

#endif
