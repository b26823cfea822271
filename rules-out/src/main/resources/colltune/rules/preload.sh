# Preloads the guard. A guarded set has the parameters of a set that is safe for every program, followed by the
# parameter $guard. That parameter names the library that loads the wider rules. The ranks of srun get the library
# through LD_PRELOAD. The ranks of mpirun get it from the script start-rank beside the library, which the variables in
# $agents name to Open MPI 4 and 5.

preload() {
  put_with LD_PRELOAD : "$1"
  for agent in $agents; do put_with "$agent" " " "/bin/bash -p ${1%/*}/start-rank"; done
}

stop_preloading() {
  put_without LD_PRELOAD : "$1"
  for agent in $agents; do put_without "$agent" " " "/bin/bash -p ${1%/*}/start-rank"; done
}

# Tries to preload a library. The loader complains if it is missing, is for another processor, or lies where no programs
# may run.
can_preload() {
  case $1 in *[" ":]*) return 1 ;; esac
  [ -r "${1%/*}/start-rank" ] && [ -x /bin/bash ] && [ -z "$(LD_PRELOAD=$1 /bin/sh -c : 2>&1 || echo failed)" ]
}

# Takes a guard that cannot be preloaded out of $offer.
drop_unusable_guard() {
  library=${offer##*"$separator$guard="}
  [ "$library" != "$offer" ] && ! can_preload "$library" || return 0
  offer=${offer%"$separator$guard="*}
  case $mode in shell | load | which)
    warning="cannot preload $library, so jobs get the top-level rules. It needs a path without a blank or a colon, on a file system that allows programs" ;;
  esac
}
