#!/bin/sh
# Groups C++ or CUDA sources into a few units that include them, so that the headers which they
# share are parsed once. Writes the units into FOLDER, and prints their paths.
# SIDE is the folder in which <parallel/...> is found.
# Usage: make/unity.sh FOLDER SIDE SOURCE...
set -eu

folder=$1 side=$2
shift 2
mkdir -p "$folder"

awk -v side="$side" -f "$(dirname "$0")/unity.awk" "$@" | while read -r number sources; do
    unit=$folder/$number.cc
    # shellcheck disable=SC2086
    text=$(printf '#include "%s" // NOLINT(bugprone-suspicious-include)\n' $sources)
    # An unchanged unit keeps its date, and so its object.
    [ -f "$unit" ] && [ "$text" = "$(cat "$unit")" ] || echo "$text" >"$unit"
    echo "$unit"
done
