#!/bin/bash -p
# The task prolog puts this folder first on the PATH of a batch script. This wrapper chooses the job's collective rules
# at the last moment, and then becomes the real program. Unlike some other shells, bash -p passes on every variable.
PATH=:$PATH:
PATH=${PATH//":${0%/*}:"/:} PATH=${PATH#:} PATH=${PATH%:}
eval "$(/bin/sh "${0%/*}/../task-prolog.sh" mpirun "$@")"
exec "${0##*/}" "$@"
