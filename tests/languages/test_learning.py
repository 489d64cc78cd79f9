"""What a log says is missing leads to a Debian package."""

import pytest

from legoflow_curator.languages.learning import missing_system_packages


@pytest.mark.parametrize(
    ("log", "package"),
    [
        ("a.c:1:10: fatal error: openssl/evp.h: No such file or directory", "libssl-dev"),
        ("a.cc:1:10: fatal error: 'Eigen/Dense' file not found", "libeigen3-dev"),
        ("/usr/bin/ld: cannot find -lpcap: No such file or directory", "libpcap-dev"),
        ("Could NOT find LibArchive (missing: LibArchive_LIBRARY)", "libarchive-dev"),
        ("Could NOT find BISON (missing: BISON_EXECUTABLE)", "bison"),
        ('Could not find a package configuration file provided by\n  "yaml-cpp" with any', "libyaml-cpp-dev"),
        ("Package 'libsodium', required by 'virtual:world', not found", "libsodium-dev"),
        ('meson.build:3:0: ERROR: Dependency "libxml-2.0" not found, tried pkgconfig', "libxml2-dev"),
        ("meson.build:4:0: ERROR: C header 'lz4.h' not found", "liblz4-dev"),
        ("configure.ac:9: error: possibly undefined macro: AX_PTHREAD", "autoconf-archive"),
        ("configure: error: libevent is required", "libevent-dev"),
        ("configure: error: cannot find gmp.h", "libgmp-dev"),
        ('Can\'t exec "autopoint": No such file or directory', "autopoint"),
        ("/bin/sh: 1: gperf: not found", "gperf"),
    ],
)
def test_a_missing_thing_is_traced_to_its_package(log, package):
    assert missing_system_packages(log) == {package}


@pytest.mark.parametrize(
    "log",
    [
        "a.c:1:10: fatal error: tally/config.h: No such file or directory",
        "-- Found ZLIB: /usr/lib/libz.so",
        "configure: error: the C library is too old",
    ],
)
def test_other_failures_teach_nothing(log):
    assert missing_system_packages(log) == set()
