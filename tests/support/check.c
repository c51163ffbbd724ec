#include "support/check.h"

#include <string.h>

void assert_contains(const char *whole, const char *part)
{
    if (!strstr(whole, part))
        fail_msg("\"%s\" does not contain \"%s\"", whole, part);
}
