/* An experiment with one of mete's methods switched off.
 *
 * The core has no switches. A variant takes away the part of the input that the method acts on, as
 * a site that did not use it would have written its files. */
#ifndef METE_REPLAY_VARIANT_H
#define METE_REPLAY_VARIANT_H

#include "replay/experiment.h"

typedef enum {
    METHOD_BUDGETS,
    METHOD_HORIZON, /* its plans are the driver's to leave out */
    METHOD_RACKS,
    METHOD_TARGETS,
    METHOD_ELASTIC,
    METHODS
} method;

/* "budgets", and so on. */
const char *method_name(method which);

/* A sentence that says what is done in the method's place. */
const char *method_off_meaning(method which);

/* Whether the experiment has anything for the method to act on. */
bool method_applies(method which, const experiment *setting);

typedef struct {
    experiment setting; /* the same jobs and services, in the same order */
    cluster site;       /* these two share all that is unchanged with the original */
    workload history;
    method off;
} variant;

/* `original` must outlive the variant, and is left as it was. */
variant *variant_create(const experiment *original, method off);
void variant_destroy(variant *self);

#endif
