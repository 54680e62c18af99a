# shellcheck shell=bash
# What the examples share.
set -euo pipefail

# A proxy would reach its own loopback, and see the token.
direct=${no_proxy:-${NO_PROXY:-}}
[[ $direct == '*' ]] || export no_proxy="localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1${direct:+,$direct}"

# api ROUTE [CURL OPTION...]: prints the answer. A refusal goes to standard error, and fails.
api() {
    local answer
    answer=$(curl --silent --show-error --fail-with-body \
        ${SPARSED_TOKEN:+--oauth2-bearer "$SPARSED_TOKEN"} \
        "${SPARSED_URL:-http://127.0.0.1:7070}$1" "${@:2}") || {
        echo "$answer" >&2
        return 1
    }
    echo "$answer"
}

# finish JOB: polls until the job has ended, with its progress on standard error. Fails unless done.
finish() {
    local record
    while true; do
        record=$(api "/v1/jobs/$1?wait=1")
        case $(jq -r .state <<<"$record") in
        queued | running) jq -r '"\(.state): \(.progress * 100 | floor)%"' <<<"$record" >&2 ;;
        done) return 0 ;;
        *) jq -r .error.detail <<<"$record" >&2 && return 1 ;;
        esac
    done
}
