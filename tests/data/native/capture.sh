#!/bin/bash
# Writes the reports in this folder. Run it here, on Debian 12 with the packages of the C and C++ recipes.
set -eu
out=$PWD
mkdir -p /app/src && cd /app/src

cat > google.cc <<'END'
#include <gtest/gtest.h>
TEST(sums, passes) {}
TEST(sums, fails) { EXPECT_EQ(1 + 1, 3); }
TEST(sums, skips) { GTEST_SKIP(); }
TEST(sums, DISABLED_waits) {}
struct sizes : testing::TestWithParam<int> {};
TEST_P(sizes, fit) { EXPECT_LT(GetParam(), 5); }
INSTANTIATE_TEST_SUITE_P(small, sizes, testing::Values(1, 9));
END
cat > titled.inc <<'END'
TEST_CASE("a <b> & \"c\"") { CHECK(true); }
TEST_CASE("fails") { int two = 2; CHECK(two == 3); }
TEST_CASE("throws") { throw std::runtime_error("too deep"); }
TEST_CASE("excused" EXCUSE) { CHECK(false); }
TEST_CASE("parts") { PART("good") { CHECK(true); } PART("bad") { CHECK(false); } }
END
printf '%s\n' '#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN' '#include <doctest/doctest.h>' '#define PART SUBCASE' \
  '#define EXCUSE * doctest::may_fail()' '#include "titled.inc"' > doctest.cc
printf '%s\n' '#include <catch2/catch.hpp>' '#define PART SECTION' '#define EXCUSE , "[!mayfail]"' \
  '#include "titled.inc"' > catch2.cc
cat > cmocka.c <<'END'
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
static void passes(void **state) {}
static void fails(void **state) { assert_int_equal(2, 3); }
static void skips(void **state) { skip(); }
int main(void) {
  const struct CMUnitTest one[] = {cmocka_unit_test(passes), cmocka_unit_test(fails)};
  const struct CMUnitTest two[] = {cmocka_unit_test(skips), {"a < \"b\"", passes}};
  return cmocka_run_group_tests(one, NULL, NULL) + cmocka_run_group_tests(two, NULL, NULL);
}
END
c++ google.cc -o google -lgtest_main -lgtest
c++ doctest.cc -o doctest
c++ catch2.cc -o catch2 -lCatch2WithMain
cc cmocka.c -o cmocka -lcmocka

cat > meson.build <<'END'
project('sample')
test('passes', find_program('true'))
test('fails', find_program('sh'), args: ['-c', 'echo too deep; exit 1'])
test('skips', find_program('sh'), args: ['-c', 'exit 77'])
test('excused', find_program('false'), should_fail: true)
END
meson setup /app/meson

cat > configure.ac <<'END'
AC_INIT([sample], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
printf '%s\n' 'TESTS = passes skips excused' 'XFAIL_TESTS = excused' > Makefile.am
for pair in passes:0 skips:77 excused:1; do
  printf '#!/bin/sh\nexit %s\n' "${pair#*:}" > "${pair%:*}"
  chmod +x "${pair%:*}"
done
autoreconf --install && ./configure --quiet

set +e
rm -f "$out/cmocka.xml"
GTEST_OUTPUT="xml:$out/googletest.xml" ./google
./doctest --dt-reporters=xml "--dt-out=$out/doctest.xml"
./catch2 --reporter xml --out "$out/catch2.xml"
CMOCKA_MESSAGE_OUTPUT=xml CMOCKA_XML_FILE="$out/cmocka.xml" ./cmocka
env -i PATH=/usr/bin meson test -C /app/meson
cp /app/meson/meson-logs/testlog.json "$out/meson.jsonl"
for name in passes skips excused; do make -s check-TESTS "TESTS=$name" > "$out/automake-$name.txt"; done
