/* Makes SQLite's writes and syncs fail on demand, by standing between it and the real files. */
#ifndef METE_TESTS_FAULTY_DISK_H
#define METE_TESTS_FAULTY_DISK_H

#include <stdbool.h>

typedef struct {
    int succeeding;   /* this many more calls work */
    int failing;      /* and then this many fail, */
    int cause;        /* with this errno */
    bool spares_log;  /* calls on the log are left alone */
    int faults_given; /* so far */
} disk_plan;

/* Covers the databases that are opened from now on. The plan may be changed at any time. */
disk_plan *faulty_disk_install(void);

#endif
