#!/bin/bash
# Starts a job without waiting for it, shows its progress, and prints its answer: the middle of a grid.
# Usage: long-job.sh [WIDTH]
source "$(dirname "$0")/common.sh"

api /v1/graphs -d '{"name":"example-grid", "replace":true,
    "generate":{"kind":"grid2d","width":'"${1:-201}"'}}' >/dev/null

job=$(api '/v1/jobs?wait=0' -d '{"op":"betweenness","graph":"example-grid"}' | jq -r .id)
trap 'api "/v1/jobs/$job" -X DELETE >/dev/null' EXIT # Cancels it, or forgets it once it has ended.

finish "$job"
api "/v1/jobs/$job/result?top=1&format=csv"
