# An offer is a set together with the jobs that it fits. It is one line, with tabs between these fields:
#
#   release=    of Open MPI, such as 5.0.11, or 5.0 for all of its patch releases. Empty for every Open MPI
#   mpi=        the bin folder of that Open MPI
#   set=        the folder of the set
#   partition=, processor=, network=     the hardware. Each is empty if any will do
#   jobs=       the most ranks on a single host; then the most hosts, and the fewest and the most ranks on each
#   flags=      default: also for a job whose layout is not known
#               further: only for a job that is known to be on this hardware
#               no-ssh: a remote shell would expand the path
#   and then each MCA parameter as name=value. A set that changes nothing has none.

read_offer() {
  IFS=$tab
  set -- $1
  release=${1#*=} mpi=${2#*=} set=${3#*=} partition=${4#*=} processor=${5#*=} network=${6#*=} jobs=${7#*=} flags=${8#*=}
  parameters=
  [ $# -le 8 ] || { shift 8; parameters="$*"; }
  unset IFS
}

has_flag() { case " $flags " in *" $1 "*) ;; *) return 1 ;; esac; }

# Sets $offers to those of this folder, after those of the sites that serve other hardware.
list_offers() {
  offers=
  if [ "$partitions" ]; then
    set +f; set -- "$partitions"/*/current/task-prolog.sh; set -f
    for other; do
      [ ! -r "$other" ] || offers=$offers$(/bin/sh "$other" offers | command -p sed -n "s/${tab}flags=/&further /p")$nl
    done
  fi
  offers=$offers$own_offers
}

# Sets $offers to those in the environment, and takes them out of it.
withdraw_offers() {
  offers= number=1
  while get COLLTUNE_OFFER_$number; do
    offers=$offers$value$nl
    put COLLTUNE_OFFER_$number
    number=$((number + 1))
  done
}

note_missing() { case $1 in *_rules_filename | $watched) [ -r "$2" ] || missing=$2 ;; esac; }

is_release() { find_release "$1"; case $found in "$release" | "$release".*) mpi=$1 release=$found ;; *) return 1 ;; esac; }

# Whether an Open MPI of the right release is at hand. A batch script can still load the one that was tuned.
confirm_mpi() {
  [ "$release" ] || return 0
  find_mpi
  is_release "$bin" && return
  if [ "$bin" ]; then
    explain "they are for Open MPI $release, and $bin/ompi_info is ${found:-not working}. If jobs use another, set COLLTUNE_MPI to its prefix"
  elif [ "$mode" = shell ]; then
    explain "no Open MPI is on PATH. Load it first, or set COLLTUNE_MPI to its prefix"
  fi
  [ "$mode" = batch ] && is_release "$mpi"
}

# Puts into the environment those of the $offers whose Open MPI and files are there. Each then names the exact release
# and the bin folder that were found.
publish_offers() {
  case $offers in *"${tab}coll_tuned_"*) ;; *) return ;; esac
  number=0 rest=$offers$nl
  while [ "$rest" ]; do
    offer=${rest%%"$nl"*} rest=${rest#*"$nl"} missing=
    [ "$offer" ] && read_offer "$offer" && confirm_mpi || continue
    each_parameter note_missing
    if [ "$missing" ]; then
      notice="cannot read $missing. Was the folder moved? colltune export prints this file for the new place"
    else
      number=$((number + 1))
      put COLLTUNE_OFFER_$number "release=$release${tab}mpi=$mpi$tab${offer#*"$tab"*"$tab"}"
    fi
  done
}

fits_hardware() {
  queue=${SLURM_JOB_PARTITION:-$PBS_QUEUE}
  [ -z "$partition" ] || [ -z "$queue" ] || [ "$partition" = "$queue" ] || return
  [ -z "$processor" ] || [ -z "$COLLTUNE_CPU" ] || [ "$processor" = "$COLLTUNE_CPU" ] || return
  [ -z "$network" ] || [ -z "$COLLTUNE_NETWORK" ] || [ "$network" = "$COLLTUNE_NETWORK" ] || return
  has_flag further || return 0
  if [ "$partition" ]; then [ "$queue" ]; else [ "$processor$network" ] && [ "$COLLTUNE_NETWORK" ]; fi
}

fits_layout() {
  set -- $jobs
  if [ -z "$hosts" ]; then
    has_flag default
  elif [ "$hosts" -eq 1 ]; then
    [ "$ppn" -le "$1" ]
  else
    [ "$hosts" -le "$2" ] && [ "$ppn" -ge "$3" ] && [ "$ppn" -le "$4" ]
  fi
}

fits_launcher() {
  ! has_flag no-ssh || [ "$mode" = step ] || [ "$hosts" = 1 ] && return
  explain "mpirun of Open MPI 4 would let a remote shell expand the path $set. Use a folder without \$, \`, \", \\ or !"
  return 1
}

# Sets $chosen and $parameters to the first offer in the environment that fits the job, or to nothing.
choose() {
  chosen= number=1
  if [ -z "$off" ] && [ "$COLLTUNE_OFFER_1" ] && find_layout; then
    while get COLLTUNE_OFFER_$number; do
      read_offer "$value"
      if fits_hardware && fits_layout && { [ -z "$release" ] || uses_mpi "$mpi"; } && fits_launcher; then
        chosen=$set notice=
        return
      fi
      number=$((number + 1))
    done
  fi
  parameters=
}
