# An offer is a set together with the jobs that it fits. It is one line, with the separator between these fields:
#
#   release=    of Open MPI, such as 5.0.11, or 5.0 for all of its patch releases. Empty for every Open MPI
#   set=        the folder of the set
#   partition=, processor=, network=     the hardware. Each is empty if any will do
#   jobs=       the most ranks on a single host; then the most hosts, and the fewest and the most ranks on each
#   flags=      default: also for a job whose layout is not known
#               further: only for a job that is known to be on this hardware
#               block, cyclic: not for a job on several hosts that asks for the other mapping
#               no-ssh: a remote shell would expand the path
#   and then each MCA parameter as name=value. A set that changes nothing has none.

read_offer() {
  IFS=$separator
  set -- $1
  release=${1#*=} set=${2#*=} partition=${3#*=} processor=${4#*=} network=${5#*=} jobs=${6#*=} flags=${7#*=}
  parameters=
  [ $# -le 7 ] || { shift 7; parameters="$*"; }
  unset IFS
}

has_flag() { case " $flags " in *" $1 "*) ;; *) return 1 ;; esac; }

# Sets $offers to the offers of the sites for other hardware, followed by the offers of this folder.
list_offers() {
  offers=
  if [ "$partitions" ]; then
    set +f; set -- "$partitions"/*/current$family/task-prolog.sh; set -f
    for other; do
      [ ! -r "$other" ] || offers=$offers$(/bin/sh "$other" offers | command -p sed -n "/^release=/s/${separator}flags=/&further /p")$nl
    done
  fi
  offers=$offers$own_offers
}

# Moves the offers out of the environment and into $offers.
withdraw_offers() {
  offers= number=1
  while get COLLTUNE_OFFER_$number; do
    offers=$offers$value$nl
    put COLLTUNE_OFFER_$number
    number=$((number + 1))
  done
}

note_missing() { case $1 in *_rules_filename | $watched) [ -r "$2" ] || missing=$2 ;; esac; }

# Exports each of the $offers whose files can be read. Also records the hardware and the Open MPI of this job, which the
# offers are compared with.
publish_offers() {
  case $off$offers in yes*) offers= ;; *"${separator}coll_tuned_"*) ;; *) offers= ;; esac
  number=0 rest=$offers$nl
  while [ "$rest" ]; do
    offer=${rest%%"$nl"*} rest=${rest#*"$nl"} missing=
    [ "$offer" ] || continue
    read_offer "$offer"
    each_parameter note_missing
    if [ "$missing" ]; then
      notice="cannot read $missing. Was the folder moved? colltune export prints this file for the new place"
    else
      drop_unusable_guard
      number=$((number + 1))
      put COLLTUNE_OFFER_$number "$offer"
    fi
  done
  record_hardware
  record_mpi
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

fits_mapping() {
  find_mapping
  case $hosts,$mapping in 1,* | *,) return 0 ;; *,block) other=cyclic ;; *) other=block ;; esac
  has_flag $other || return 0
  explain "they are for the $other mapping of ranks, and this job asks for $mapping"
  return 1
}

fits_mpi() {
  case $found in "$release" | "$release".*) return ;; esac
  [ "$release" ] || return 0
  if [ "$bin" ]; then
    explain "they are for Open MPI $release, and $bin/ompi_info is ${found:-not working}. If jobs use another, set COLLTUNE_MPI to its prefix"
  elif [ "$mode" = shell ]; then
    explain "no Open MPI is on PATH. Load it first, or set COLLTUNE_MPI to its prefix"
  fi
  return 1
}

fits_launcher() {
  ! has_flag no-ssh || [ "$mode" = step ] || [ "$hosts" = 1 ] && return
  explain "mpirun of Open MPI 4 would let a remote shell expand the path $set. Use a folder without \$, \`, \", \\ or !. For a job on one host, set COLLTUNE_HOSTS=1 and COLLTUNE_PPN"
  return 1
}

# Succeeds if the current offer does not fit the job, and sets $unmet to the first condition that the job fails.
misfits() {
  for unmet in hardware layout mapping mpi launcher; do "fits_$unmet" || return 0; done
  return 1
}

# Sets $chosen and $parameters to the first offer in the environment that fits the job, or to nothing.
# $refused gets a line for each offer before that one: the unmet condition, and then the offer.
choose() {
  chosen= refused= number=1
  if [ -z "$off" ] && [ "$COLLTUNE_OFFER_1" ] && find_layout; then
    while get COLLTUNE_OFFER_$number; do
      read_offer "$value"
      if ! misfits; then
        chosen=$set notice=
        return
      fi
      refused=${refused}unmet=$unmet$separator$value$nl
      number=$((number + 1))
    done
  fi
  parameters=
}
