#!/bin/bash
# Prints the PageRank of each vertex in a file, as CSV.
# Usage: pagerank.sh FILE [OPTIONS], as in: pagerank.sh friends.csv directed=false
source "$(dirname "$0")/common.sh"

name=pagerank-example-$$
api "/v1/graphs/$name?${2:-}" -T "${1:?give a graph file}" | jq -r '.load.warnings[]' >&2
trap 'api "/v1/graphs/$name" -X DELETE >/dev/null' EXIT

job=$(api /v1/jobs -d '{"op":"pagerank","graph":"'"$name"'","limit":0}' | jq -r .id)
finish "$job"
api "/v1/jobs/$job/result?format=csv"
