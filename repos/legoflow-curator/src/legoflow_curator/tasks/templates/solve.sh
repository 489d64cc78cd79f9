#!/bin/bash
set -e
cd /app/src
git apply --whitespace=nowarn /solution/fix.patch
