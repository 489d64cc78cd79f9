#!/bin/sh
echo "${0##*/} is not installed here. To compile the project and run its tests offline, use: run-tests [TestClass...]" >&2
exit 127
