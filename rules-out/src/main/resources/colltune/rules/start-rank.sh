#!/bin/bash -p
# Starts a program and preloads the library that lies beside this script, after any that LD_PRELOAD names already.
# It looks for the program where mpirun does. Unlike some other shells, bash -p passes on every variable.
library=${0%/*}/@LIBRARY@
[[ $library = /* ]] || library=$PWD/$library
case :$LD_PRELOAD: in
  *:"$library":*) ;;
  *) export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$library" ;;
esac
program=$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:.; type -P -- "$1")
exec -a "$1" -- "${program:-$1}" "${@:2}"
