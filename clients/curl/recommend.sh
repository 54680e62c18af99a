#!/bin/bash
# Suggests to each user the item most often bought together with what the user already has.
source "$(dirname "$0")/common.sh"

api '/v1/graphs/example-bought?bipartite=true&replace=true' -T - >/dev/null <<END
source,target
ann,tea
ann,milk
bob,tea
bob,milk
bob,jam
cat,tea
END

# Items by items: how many users have both.
api /v1/jobs -d '{"op":"mxm", "semiring":"plus_pair",
    "a":{"graph":"example-bought","transpose":true}, "b":"example-bought",
    "store":"example-together", "replace":true}' >/dev/null

# Users by items. The complemented mask leaves out what each user has.
api /v1/jobs -d '{"op":"mxm", "a":"example-bought", "b":"example-together",
    "mask":{"graph":"example-bought","complement":true}, "top_per_row":1}' |
    jq -r '.result | [.rows, .cols] | transpose[] | join(": ")'
