#!/bin/bash
# Takes the solver's source changes from /app/src, runs the tests in expected.json, and writes the reward.
cd /tests && exec /usr/bin/python3 -E -s -B -m grader "$@"
