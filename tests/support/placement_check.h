/* What makes a placement right, stated apart from the code that finds one. */
#ifndef METE_TESTS_PLACEMENT_CHECK_H
#define METE_TESTS_PLACEMENT_CHECK_H

#include "model/shape.h"

/* Whether `needed` is within `available`, in which amounts below zero count as zero. */
bool resources_are_within(const resources *needed, const resources *available);

/* Fails unless `where` gives the shape just what it needs, in order of node, where it may run. */
void assert_placement_serves(const cluster *site, const shape *wanted, const placement *where);

void assert_placements_equal(const placement *a, const placement *b);

#endif
