/* The last step of a pass: how wide the elastic jobs that are starting should be, and which of
 * those that run should be restarted at another width. */
#ifndef METE_CORE_RESIZING_H
#define METE_CORE_RESIZING_H

#include "core/state.h"

void resizing_settle(core *self);

#endif
