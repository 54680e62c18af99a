#!/bin/sh
# Prints the C source of a table of files: each one's name, bytes and length.
# Usage: make/embed.sh HEADER DECLARATION PREFIX FILE...   A name is a path without that prefix.
set -eu

echo "#include \"$1\""
echo "const $2[] = {"
prefix=$3
shift 3
for path; do
    length=$(wc -c <"$path")
    # shellcheck disable=SC2295 # The prefix is a pattern.
    echo "{\"${path##$prefix}\", \"\""
    od -An -v -to1 "$path" | sed 's/ /\\/g; s/.*/"&"/'
    echo ", $length},"
done
echo '{0}};'
