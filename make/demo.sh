#!/bin/bash
# Starts the daemon on a free port, loads a graph, runs a masked product and an SpMV, and stops it.
# Usage: make/demo.sh DAEMON [FLAG...]
set -euo pipefail

log=$(mktemp)
"$@" --listen 127.0.0.1:0 >"$log" 2>&1 &
daemon=$!
trap 'kill "$daemon" 2>/dev/null || true; rm -f "$log"' EXIT

until url=$(grep -Eom1 'listening on http://[0-9.]+:[0-9]+' "$log"); do
    if ! kill -0 "$daemon" 2>/dev/null; then
        cat "$log" >&2
        exit 1
    fi
    sleep 0.1
done
url=${url#listening on }
cat "$log"

send() {
    curl --silent --show-error --fail-with-body --noproxy '*' "$@" | tee -a "$log" ||
        { tail -n1 "$log" >&2 && return 1; }
}

# post TITLE ROUTE BODY FILTER: shows a request, and what the jq filter makes of its answer.
post() {
    printf '\n# %s\n$ curl %s -d '\''%s'\''\n' "$1" "$url$2" "$3"
    send "$url$2" -d "$3" | jq --raw-output --compact-output "$4"
}

job() {
    post "$1" /v1/jobs "$2" '.result,
        "Ran on the \(.placement.backend | ascii_upcase) in \(.timing_ms.compute * 1000 | round / 1000) ms"
        + " (\(.placement.kernel)): \(.placement.reason)"'
}

description='{name, rows, edges, directed, type, format}'

printf '\n# Load a file: who knows whom\n'
friends=$'source,target\nann,bob\nann,cat\nbob,cat\nbob,dan\ncat,dan\ndan,eve'
printf '$ cat friends.csv\n%s\n$ curl -T friends.csv '\''%s'\''\n' "$friends" "$url/v1/graphs/friends?directed=false"
send -T - "$url/v1/graphs/friends?directed=false" <<<"$friends" | jq --compact-output "$description"

job "Masked product: the pairs of friends with the most friends in common" \
    '{"op":"mxm","a":"friends","b":"friends","mask":"friends","semiring":"plus_pair","top":4}'
job "SpMV: how many friends each has" '{"op":"spmv","a":"friends","x":1}'

device=$(send "$url/v1/explain" -d '{"op":"spmv","a":"friends","x":1,"device":"gpu"}' 2>/dev/null |
    jq --raw-output '.placement.backend // "cpu"' || true)

post "Generate a skewed graph of about two million entries" /v1/graphs \
    '{"name":"big","generate":{"kind":"kronecker","scale":16}}' "$description"

lower='{"graph":"big","select":"lower"}'
upper='{"graph":"big","select":"lower","transpose":true}'
job "Masked product: count its triangles" \
    '{"op":"mxm","a":'"$lower"',"b":'"$upper"',"mask":'"$lower"',"semiring":"plus_pair","reduce":"scalar","device":"'"$device"'"}'
job "SpMV: its five best-connected vertices" \
    '{"op":"spmv","a":"big","x":1,"top":5,"device":"'"$device"'"}'

kill "$daemon"
wait "$daemon"
printf '\nThe daemon has stopped. "make run" leaves it serving on port 7070.\n'
