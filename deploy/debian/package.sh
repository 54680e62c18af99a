#!/bin/sh
# Makes a Debian package of an installed tree, and puts it in a folder.
# Usage: deploy/debian/package.sh TREE VERSION FOLDER [RECOMMENDS]
set -eu

tree=$(realpath "$1") version=$2 folder=$3 recommends=${4:-}
here=$(dirname "$(realpath "$0")")
umask 022

strip --strip-unneeded "$tree"/usr/bin/*
install -D -m 644 "$here/../systemd/sparsed.default" "$tree/etc/default/sparsed"
mv "$tree/usr/share/doc/sparsed/LICENSE" "$tree/usr/share/doc/sparsed/copyright"
size=$(du -sk "$tree" | cut -f1)
install -D -t "$tree/DEBIAN" "$here/postinst" "$here/prerm"

# dpkg-shlibdeps runs only in a folder that has a debian/control.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install -D /dev/null "$scratch/debian/control"
depends=$(cd "$scratch" && dpkg-shlibdeps -O "$tree"/usr/bin/*)

echo /etc/default/sparsed >"$tree/DEBIAN/conffiles"
cat >"$tree/DEBIAN/control" <<END
Package: sparsed
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEB_MAINTAINER:-sparsed <root@localhost>}
Installed-Size: $size
Depends: ${depends#shlibs:Depends=}
Section: science
Priority: optional
Description: graph algorithms and sparse linear algebra on GPUs, over HTTP
 The daemon keeps graphs resident on a node's GPUs, and runs on the CPU where
 there are none. The package includes sparsectl, its command-line client.
END
if [ -n "$recommends" ]; then
    echo "Recommends: $recommends" >>"$tree/DEBIAN/control"
fi
if [ -d "$tree/usr/lib/sparsed/mpi" ]; then
    echo "Suggests: openmpi-bin" >>"$tree/DEBIAN/control"
fi
# xz takes many times as long over Arrow's libraries.
dpkg-deb -Zgzip -z6 --root-owner-group --build "$tree" "$folder"
