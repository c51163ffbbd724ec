/* Clusters written out in a test, in any form that cluster_read() knows, and read back as text. */
#ifndef METE_TESTS_CLUSTER_TEXT_H
#define METE_TESTS_CLUSTER_TEXT_H

#include "base/notes.h"
#include "model/cluster.h"

/* Reads `content` as the file "site", or fails the test. `remarks` may be NULL. */
cluster *cluster_from_text(const char *content, notes *remarks);

/* Fails the test unless `content` is refused with a message that contains `part`. */
void assert_cluster_refused(const char *content, const char *part);

/* Compares the nodes and partitions, written as "a a100:2 :4 c8 m1024 +ib; b; gpu*=a,b": banks as
 * type:count, CPUs, MiB and features where there are any, and a star on the default partition. */
void assert_cluster_is(const cluster *site, const char *expected);

/* The same for a cluster that is still text. */
void assert_cluster_reads(const char *content, const char *expected);

#endif
