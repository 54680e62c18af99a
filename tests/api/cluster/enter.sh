#!/bin/sh
# enter.sh ADDRESS COMMAND...: what mpirun calls in place of ssh, under namespaces.sh.
address=$1
shift
exec ip netns exec "$address" unshare --uts sh -c "hostname machine${address##*.} && $*"
