/* Services whose replicas are alike can hand GPUs to each other as one falls and another rises. So
 * only a new height of their sum needs a claim, and a valley is as deep as it looks. */
#ifndef METE_CORE_SERVICES_POOLING_H
#define METE_CORE_SERVICES_POOLING_H

#include "core/services/state.h"

/* Appends the rises of all services, in no order, with those that can be pooled taken together. */
void pooling_list_rises(const core *self, rise_list *rises);

#endif
