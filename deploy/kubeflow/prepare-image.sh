#!/bin/sh
# Gives an image what the MPI Operator needs: Open MPI, and an ssh server and client that user 7070
# can run with the key that the operator mounts. Nothing starts the server but mpijob.yaml.
set -eu

apt-get update
apt-get install -y --no-install-recommends openmpi-bin openssh-client openssh-server
# Every copy of the image would share the host keys that the package has just made.
rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*

groupadd --gid 7070 sparsed
useradd --uid 7070 --gid 7070 --create-home --password '*' sparsed

mkdir -p /etc/sparsed
cat >/etc/sparsed/sshd_config <<END
Port 2222
HostKey /home/sparsed/.ssh/id_rsa
AuthenticationMethods publickey
DisableForwarding yes
PidFile none
# A mounted Secret's folder is writable by all.
StrictModes no
END

# The key is new for each job, and its folder is read-only.
cat >/etc/ssh/ssh_config.d/sparsed.conf <<END
Port 2222
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
END
