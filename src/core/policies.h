/* The three policies. Each makes the decisions of one pass. */
#ifndef METE_CORE_POLICIES_H
#define METE_CORE_POLICIES_H

#include "core/state.h"

/* Starts jobs in order of arrival, and lets none pass. */
void policy_fifo(core *self);

/* EASY backfill: a later job may start if that does not delay the first. */
void policy_backfill(core *self);

/* Budgets, the runtime contract and backfill around a reservation. */
void policy_mete(core *self);

#endif
