/* Rolling plans: a day of the waiting jobs, laid out for the most value, and taken as advice. */
#ifndef METE_CORE_PLANS_H
#define METE_CORE_PLANS_H

#include "core/state.h"

/* Gives each job of the plan that still waits its rank within its account, and its width. */
void plans_adopt(core *self, const job_plan *plan);

#endif
