#!/bin/bash -p
# The task prolog puts this folder on the PATH of a batch script. This wrapper updates the collective rules of the job
# just before the launch, and then runs the real launcher. Unlike some other shells, bash -p passes on every variable.
[ ! -L "$0" ] || exec "$(readlink -f "$0")" "$@"
PATH=:$PATH:
PATH=${PATH//":${0%/*}:"/:} PATH=${PATH#:} PATH=${PATH%:}
eval "$(/bin/sh "${0%/*}/../../task-prolog.sh" "${0##*/}" "$@")"
exec "${0##*/}" "$@"
