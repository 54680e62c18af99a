#!/bin/sh
# Installs the system packages that the named groups need and this machine lacks, saying why.
# Usage: make/install.sh GROUP...
set -eu

missing=""

# need PACKAGE REASON COMMAND...: the package is missing if the command fails.
need() {
    package=$1 reason=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        echo "Missing: $package, $reason."
        missing="$missing $package"
    fi
}

library() {
    need "$1" "$2" pkg-config --exists "$3"
}

program() {
    need "$1" "$2" command -v "${3:-$1}"
}

clang_tidy_finds_openmp() {
    clang-tidy --quiet --checks='-*,misc-redundant-expression' /dev/null -- -xc -include omp.h
}

clang_finds_libfuzzer() {
    test -f "$(clang -print-file-name="libclang_rt.fuzzer-$(uname -m).a")"
}

list_needs() {
    case $1 in
    make)
        program make "to run the build"
        ;;
    build)
        program gcc "to compile the daemon"
        program g++ "to compile its C++ parts and link it"
        program pkg-config "to find the libraries"
        library libuv1-dev "for the event loop" libuv
        library libmicrohttpd-dev "to serve HTTP" libmicrohttpd
        library libjansson-dev "to read and write JSON" jansson
        library libarchive-dev "to read zip and tar archives" libarchive
        need libunistring-dev "to check and write UTF-8" test -f /usr/include/unistr.h
        library zlib1g-dev "to read gzip files" zlib
        need libbz2-dev "to read bzip2 files" test -f /usr/include/bzlib.h
        library liblzma-dev "to read xz files" liblzma
        library libzstd-dev "to read zstd files" libzstd
        library libcurl4-openssl-dev "for sparsectl" libcurl
        ;;
    package)
        program dpkg-dev "to find the package's dependencies" dpkg-shlibdeps
        ;;
    browser)
        program chromium "to test the console"
        ;;
    checks)
        program systemd "to check the unit file" systemd-analyze
        program shellcheck "to check the shell scripts"
        program git "to install the Python client from a git URL"
        ;;
    mpi)
        need libopenmpi-dev "to build the module for --cluster" \
            mpicc -fsyntax-only -xc -include mpi.h /dev/null
        program openmpi-bin "to start a cluster" mpirun
        ;;
    slurm)
        program slurmctld "to schedule the Slurm script"
        program slurmd "to run it"
        program slurm-client "to submit it" sbatch
        need libpmix-dev "for Slurm to start MPI programs" pkg-config --exists pmix
        program iproute2 "to give that Slurm a network of its own" ip
        ;;
    image)
        program debootstrap "to make a Debian root in which to run the image's steps"
        ;;
    fuzz)
        program clang "to build the fuzzers"
        need libclang-rt-dev "for libFuzzer and the sanitizers" clang_finds_libfuzzer
        ;;
    demo)
        program curl "to send requests to the daemon"
        program jq "to show its answers"
        ;;
    test)
        library libcmocka-dev "for the unit tests" cmocka
        program openssl "to make certificates for the TLS tests"
        program curl "to test the manual's requests"
        program rsync "to test the manual's backup"
        ;;
    race)
        program clang "to build with ThreadSanitizer"
        need libomp-dev "for an OpenMP that ThreadSanitizer can follow" \
            clang -fopenmp -fsyntax-only -xc -include omp.h /dev/null
        need libclang-rt-dev "for ThreadSanitizer itself" \
            clang -fsanitize=thread -Wl,--unresolved-symbols=ignore-all -xc /dev/null -o /dev/null
        ;;
    python)
        need python3-venv "to keep the Python tools under build/" \
            "${BASE_PYTHON:-python3}" -c "import ensurepip"
        need ca-certificates "to download them" test -d /etc/ssl/certs
        ;;
    lint)
        program clang-format "to check the layout of C and CUDA"
        program clang-tidy "to check the C code"
        need libomp-dev "for clang-tidy to read OpenMP code" clang_tidy_finds_openmp
        ;;
    *)
        echo "$0: there is no group named $1" >&2
        exit 2
        ;;
    esac
}

for group in "$@"; do
    list_needs "$group"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Install its equivalents of these, then try again:$missing" >&2
    exit 1
fi
as_root=""
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi

echo "Installing with apt-get:$missing"
$as_root apt-get -qq update
$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing
