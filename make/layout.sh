#!/bin/sh
# Checks the C, C++ and CUDA under the given folders.
#   make/layout.sh includes FOLDER...  lists the folders, each after all that it includes from,
#                                      and fails if some include each other
#   make/layout.sh types FOLDER...     fails if two files define types of one name
set -eu

check=$1
shift

# matches PATTERN FOLDER...: prints FILE:MATCH, and fails if there is none.
matches() {
    pattern=$1
    shift
    grep -rHoP --include='*.[ch]' --include='*.cc' --include='*.cu' --include='*.cuh' "$pattern" "$@"
}

case $check in
includes)
    included=$(matches '^#include ("\K[^"]+|<\Kparallel)(?=/)' "$@")
    # <parallel/...> is either back end's side of the parallel layer.
    echo "$included" | sed -E 's|(.*)/[^/]*:(.*)|\2 \1|' |
        sed -E 's|^parallel (.*)|cuda/parallel \1 engine/cpu/parallel \1|' | tsort
    ;;
types)
    tagged='(template <.*> )?(typedef )?(struct|class|union|enum( class)?) (alignas\(.*\) )?'
    aliased='(template <.*> )?using '
    # The pattern's arms: a tag, the end of a typedef's body, an alias, and a plain typedef.
    defined=$(matches "^$tagged\K[A-Z]\w*(?=( : .*)? \{)|^(typedef .*)?\} \K[A-Z]\w*(?=;)|^$aliased\K[A-Z]\w*(?= =)|^typedef (?!struct|union|enum)[^(]*\b\K[A-Z]\w*(?=[;(])" "$@")
    # The two sides of the parallel layer answer to the same names. CUDA's side lends its marks from
    # cuda/common, whose device half is in cuda/kernels.
    sides='(cuda|engine/cpu)/parallel/[^:]*|cuda/common/marks\.cuh|cuda/kernels/sorting\.cuh'
    echo "$defined" | sed -E "s,^($sides),the parallel layer," | sort -u | awk -F: '
        $2 in first { print $2 " is defined in " first[$2] " and in " $1; status = 1 }
        { first[$2] = $1 }
        END { exit status }' >&2
    ;;
*)
    echo "$0: there is no check named $check" >&2
    exit 2
    ;;
esac
