#!/bin/sh
# namespaces.sh N COMMAND...: runs a command whose test clusters span N network namespaces, which
# pass for machines. All are new, reach nothing else, and go when the command ends. The command is
# in the first, with mpirun and the leader. It exits with 77 where namespaces may not be made.
set -eu

if [ -z "${SPARSED_TEST_NETWORK:-}" ]; then
    isolated='unshare --user --map-root-user --net --mount --uts'
    $isolated sh -c 'mount -t tmpfs none /run && ip link add eth0 type bridge &&
        ip link add type veth && ip netns add trial' || exit 77
    SPARSED_TEST_NETWORK=192.0.2.0/24 exec $isolated "$0" "$@"
fi

count=$1
shift
mount -t tmpfs none /run
ip link set lo up
ip link add eth0 type bridge
ip address add 192.0.2.1/24 dev eth0
ip link set eth0 up
hosts=192.0.2.1
for number in $(seq 2 "$count"); do
    address=192.0.2.$number
    ip netns add "$address"
    ip link add "port$number" type veth peer name eth0 netns "$address"
    ip link set "port$number" master eth0 up
    ip -netns "$address" address add "$address/24" dev eth0
    ip -netns "$address" link set eth0 up
    ip -netns "$address" link set lo up
    hosts=$hosts,$address
done
SPARSED_TEST_HOSTS=$hosts exec "$@"
