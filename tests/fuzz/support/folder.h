/* The only files that a reader under test can reach: those that the sample itself holds. A form
 * feed begins another file, whose first line is its name. */
#ifndef METE_FUZZ_FOLDER_H
#define METE_FUZZ_FOLDER_H

#include "fuzz/support/sample.h"

/* Opens the sample's first file, like sample_open(). The others can be found until the next call,
 * so the sample must outlive the reading. */
input *folder_open(sample whole);

#endif
