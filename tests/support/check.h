/* cmocka, the headers that it needs first, and the assertions that it lacks. */
#ifndef METE_TESTS_CHECK_H
#define METE_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Opens a test that needs no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test, showing both texts, unless `whole` contains `part`. */
void assert_contains(const char *whole, const char *part);

#endif
