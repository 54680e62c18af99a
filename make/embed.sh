#!/bin/sh
# Prints the C source of daemon/process/assets.h's table, for the files named on the command line.
set -eu

echo '#include "daemon/process/assets.h"'
echo 'const Asset ASSETS[] = {'
for path; do
    length=$(wc -c <"$path")
    echo "{\"${path##*/}\", \"\""
    od -An -v -to1 "$path" | sed 's/ /\\/g; s/.*/"&"/'
    echo ", $length},"
done
echo '{0}};'
