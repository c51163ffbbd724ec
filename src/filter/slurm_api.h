/* What Slurm's cli_filter/lua gives a script: the `slurm` table and the job's options. */
#ifndef METE_FILTER_SLURM_API_H
#define METE_FILTER_SLURM_API_H

#include <lua.h>

#include "base/text.h"

/* Defines `slurm`, `print` and `os.getenv` for the job in a question, and pushes its options.
 * Lines for the user are appended to `said`, which must outlive the state. May raise an error. */
void slurm_api_open(lua_State *lua, const text *question, text *said);

#endif
