#!/bin/sh
# A TaskProlog for Slurm. Gives each step the collective rules that colltune chose for jobs like it.
# Where the sets were measured, and the jobs that each fits.
folder=/srv/colltune/site/releases/00002
release=4.1.4
ompi_info=/usr/bin/ompi_info
partition=''
processor='Simulated CPU'
network='no RDMA'
scheduled=
released=yes
any_rules=yes
partitions=/srv/colltune/site/partitions
steering='coll_tuned_dynamic_rules_filename coll_han_dynamic_rules_filename coll_tuned_allgather_algorithm coll_tuned_allgatherv_algorithm coll_tuned_allreduce_algorithm coll_tuned_alltoall_algorithm coll_tuned_alltoallv_algorithm coll_tuned_barrier_algorithm coll_tuned_bcast_algorithm coll_tuned_exscan_algorithm coll_tuned_gather_algorithm coll_tuned_reduce_algorithm coll_tuned_reduce_scatter_algorithm coll_tuned_reduce_scatter_block_algorithm coll_tuned_scan_algorithm coll_tuned_scatter_algorithm'
candidates() {
  candidate /srv/colltune/site/releases/00002 2147483647 0 0 0 'coll_tuned_use_dynamic_rules=1
coll_tuned_dynamic_rules_filename=/srv/colltune/site/releases/00002/tuned.rules
mca_base_envar_file_prefix=/srv/colltune/site/releases/00002/mca-params.conf'
}

# Chooses the set that fits this job, and prints what must change in the environment.
# It has no single quote, so that it stays readable inside the files that quote it.
#
#   shell            as shell commands
#   load             as "export NAME=VALUE" and "unset NAME", for a module
#   unload           the same, to take our variables away
#   (no argument)    the same, as a Slurm task prolog
#   prolog FOLDER    the same, if this is the prolog of that folder
#   offer ...        for the release that this site is a partition of: the set, if one fits
#
# What was set is kept in the environment: COLLTUNE_FROM is the folder that chose and COLLTUNE_SET the one that it
# chose. For each parameter in COLLTUNE_NAMES, COLLTUNE_OURS_name is our value and COLLTUNE_WAS_name the earlier one.
set +eu -f
mode=${1:-prolog}
nl="
"
watched=mca_base_envar_file_prefix
touched= notice= hosts= ppn= cpu= adapters= from= chosen= parameters= conflict=

# Sets $value, and fails if the variable is not set.
get() { eval "value=\${$1-}; [ \"\${$1+set}\" ]"; }

# Sets a variable or, without a value, unsets it.
put() {
  case " $touched " in
    *" $1 "*) ;;
    *) touched="$touched $1"; eval "before_$1=\${$1+set}\${$1-}" ;;
  esac
  if [ $# = 2 ]; then eval "$1=\$2"; else unset "$1"; fi
}

report() {
  lines=
  for name in $touched; do
    eval "[ \"\$before_$name\" = \"\${$name+set}\${$name-}\" ]" && continue
    if ! get "$name"; then
      lines="${lines}unset $name$nl"
    elif [ "$mode" = shell ]; then
      # In double quotes, with a backslash before all that is special there.
      quoted=
      while plain=${value%%[\\\"\$\`]*}; [ "$plain" != "$value" ]; do
        value=${value#"$plain"}
        rest=${value#?}
        quoted=$quoted$plain\\${value%"$rest"}
        value=$rest
      done
      lines="${lines}export $name=\"$quoted$value\"$nl"
    else
      case $value in *"$nl"*) return ;; esac
      lines="${lines}export $name=$value$nl"
    fi
  done
  printf %s "$lines"
  tell
}

tell() { [ -z "$notice" ] || printf "colltune: %s\n" "$notice" >&2; }

# Whether a parameter has a value that we did not give it.
users_own() { get "OMPI_MCA_$1" && eval "[ \"set\$value\" != \"\${COLLTUNE_OURS_$1+set}\${COLLTUNE_OURS_$1-}\" ]"; }

undo() {
  # Rules that the user has named since then need the switch that we turned on.
  kept=
  { [ "$conflict" ] || users_own coll_tuned_dynamic_rules_filename; } && kept=coll_tuned_use_dynamic_rules
  users_own coll_han_dynamic_rules_filename && kept="$kept coll_han_use_dynamic_file_rules"
  for name in $COLLTUNE_NAMES; do
    case $name in *[!A-Za-z0-9_]*) continue ;; esac
    if [ "$name" = $watched ]; then
      get "COLLTUNE_OURS_$name"; item=$value
      get "OMPI_MCA_$name"; list=,$value,
      case $list in *,"$item",*)
        list=${list%%,"$item",*},${list#*,"$item",}; list=${list#,}; list=${list%,}
        put "OMPI_MCA_$name" ${list:+"$list"} ;;
      esac
    elif get "OMPI_MCA_$name" && ! users_own "$name"; then
      case " $kept " in
        *" $name "*) ;;
        *) if get "COLLTUNE_WAS_$name"; then put "OMPI_MCA_$name" "$value"; else put "OMPI_MCA_$name"; fi ;;
      esac
    fi
    put "COLLTUNE_OURS_$name"
    put "COLLTUNE_WAS_$name"
  done
  put COLLTUNE_NAMES
  put COLLTUNE_SET
  put COLLTUNE_FROM
}

# Calls a function with the name and the value of each chosen parameter.
each() {
  left=$parameters$nl
  while line=${left%%"$nl"*}; left=${left#*"$nl"}; [ "$line" ]; do "$1" "${line%%=*}" "${line#*=}"; done
}

apply() {
  if [ "$1" = $watched ]; then
    # After the files of the user, which therefore win.
    get "OMPI_MCA_$1"
    case ,$value, in *,"$2",*) ;; *) put "OMPI_MCA_$1" "${value:+$value,}$2" ;; esac
  else
    # Environment Modules empties the variables that an earlier part of the same command has unset.
    get "OMPI_MCA_$1" && { [ "$value" ] || [ "$mode" != load ]; } && put "COLLTUNE_WAS_$1" "$value"
    put "OMPI_MCA_$1" "$2"
  fi
  put "COLLTUNE_OURS_$1" "$2"
  put COLLTUNE_NAMES "${COLLTUNE_NAMES:+$COLLTUNE_NAMES }$1"
}

note_conflict() {
  [ "$1" != $watched ] && users_own "$1" || return
  case $nl$parameters$nl in *"$nl$1=$value$nl"*) ;; *) conflict=yes ;; esac
}

note_missing() {
  case $1 in *_rules_filename | $watched) [ -r "$2" ] || missing=$2 ;; esac
}

is_count() { case $1 in "" | *[!0-9]* | ??????????*) return 1 ;; esac; [ "$1" -gt 0 ]; }

# Sets $ppn to the highest count in a list such as 2(x3),1.
most() {
  ppn=0
  IFS=,
  for count in $1; do
    count=${count%%\(*}
    is_count "$count" || { ppn=0; break; }
    [ "$count" -le "$ppn" ] || ppn=$count
  done
  unset IFS
}

# Sets $hosts and $ppn, which stay empty with no allocation in sight. Fails if there is one that no set can fit.
find_layout() {
  # The parts of a heterogeneous job see different layouts, and yet share communicators.
  [ -z "$SLURM_HET_SIZE" ] || return
  if [ "$mode" = prolog ] && [ "$in_step" ]; then
    hosts=$SLURM_STEP_NUM_NODES; most "$SLURM_STEP_TASKS_PER_NODE"
  elif [ "$SLURM_JOB_NUM_NODES" ]; then
    hosts=$SLURM_JOB_NUM_NODES; most "$SLURM_TASKS_PER_NODE"
  elif [ "$PBS_NODEFILE" ]; then
    counts=$(command -p awk "{ sub(/\r/, \"\") } NF { if (!n[\$1]++) h++; if (n[\$1] > k) k = n[\$1] }
      END { print h + 0, k + 0 }" 2>/dev/null <"$PBS_NODEFILE") || counts="0 0"
    hosts=${counts% *} ppn=${counts#* }
  fi
  hosts=${COLLTUNE_HOSTS:-$hosts} ppn=${COLLTUNE_PPN:-$ppn}
  [ -z "$hosts$ppn" ] || { is_count "$hosts" && is_count "$ppn"; } && return
  [ "$mode" = prolog ] || [ -z "$any_rules" ] ||
    notice="the layout of this job is not known, so no rules are applied. Set COLLTUNE_HOSTS and COLLTUNE_PPN to whole numbers"
  return 1
}

# Sets $cpu and $adapters on a compute node. The tasks of a step on several hosts must agree, so they take those of the batch script.
find_hardware() {
  if [ "${in_step:-1}" != 1 ]; then
    [ -z "$pinned" ] || cpu=$COLLTUNE_PIN_CPU adapters=$COLLTUNE_PIN_NETWORK
  elif [ "$SLURMD_NODENAME$PBS_NODEFILE" ] && [ -r /proc/cpuinfo ]; then
    while read -r first second _ rest && [ "$first" ]; do
      [ "$first $second" != "model name" ] || { cpu=$rest; break; }
    done </proc/cpuinfo
    set -- $(set +f; LC_ALL=C command -p sort -u /sys/class/infiniband/*/device/device 2>/dev/null)
    adapters=${*:-no RDMA}
  fi
}

same_hardware() {
  queue=${SLURM_JOB_PARTITION:-$PBS_QUEUE}
  [ -z "$partition" ] || [ -z "$queue" ] || [ "$partition" = "$queue" ] || return
  [ "$released" ] || [ "$mode" = offer ] || return 0
  [ -z "$processor" ] || [ -z "$cpu" ] || [ "$processor" = "$cpu" ] || return
  [ -z "$network" ] || [ -z "$adapters" ] || [ "$network" = "$adapters" ] || return
  # A further site is only for jobs that are known to be on its hardware.
  [ "$mode" != offer ] || if [ "$partition" ]; then [ "$queue" ]; else [ "$processor$network" ] && [ "$adapters" ]; fi
}

same_version() {
  [ "$release" ] || return 0
  if [ "$COLLTUNE_MPI" ]; then program=$COLLTUNE_MPI/bin/ompi_info; else program=$(command -v ompi_info) || program=$ompi_info; fi
  [ "$program" ] || return 0
  # From 5.0 on, ompi_info loads every component before it answers. The mpirun beside it does not. Both need a HOME.
  export HOME="${HOME:-/}"
  found=$("${program%/*}/mpirun" --version 2>/dev/null </dev/null)
  case $found in
    *"(Open MPI) "*) found=${found#*"(Open MPI) "} ;;
    *) found=$("$program" --version 2>/dev/null </dev/null); found=${found#"Open MPI v"} ;;
  esac
  found=${found%%"$nl"*}
  wanted=$release
  if [ "$ompi_info" ]; then
    [ "$found" != "$release" ] || return 0
  else
    wanted=${release%.*}
    case $found in "$wanted".*) return 0 ;; esac
  fi
  [ "$caller" = prolog ] ||
    notice="no rules are applied: they are for Open MPI $wanted, and $program is ${found:-not working}. If jobs use another, set COLLTUNE_MPI to its prefix"
  return 1
}

# candidate FOLDER MOST_ON_ONE_HOST MOST_HOSTS FEWEST_PER_HOST MOST_PER_HOST PARAMETERS; the first that fits is chosen.
candidate() {
  [ -z "$chosen" ] || return
  if [ -z "$hosts" ]; then
    # After a run inside a batch job, no allocation means a login node, from which jobs of any size start.
    [ "$1" = "$folder" ] && { [ -z "$scheduled" ] || [ "$3" -gt 0 ]; }
  elif [ "$hosts" -eq 1 ]; then
    [ "$ppn" -le "$2" ]
  else
    [ "$hosts" -le "$3" ] && [ "$ppn" -ge "$4" ] && [ "$ppn" -le "$5" ]
  fi && from=$folder chosen=$1 parameters=$6
}

choose_own() {
  same_hardware && candidates
  [ "$parameters" ] || return 0
  same_version || { chosen= parameters=; return; }
  missing=
  each note_missing
  [ "$missing" ] || return 0
  notice="cannot read $missing. Was the folder moved? colltune export prints this file for the new place"
  # Other hosts of the step may see the file. Then this task must not do without it in silence.
  [ "$caller" = prolog ] && [ "${in_step:-1}" != 1 ] || chosen= parameters=
}

choose() {
  if [ "$partitions" ]; then
    set +f; set -- "$partitions"/*/current/task-prolog.sh; set -f
    for other; do
      [ -r "$other" ] && answer=$(/bin/sh "$other" offer "$mode" "$hosts" "$ppn" "$cpu" "$adapters") || continue
      answer=$answer$nl
      from=${answer%%"$nl"*}; answer=${answer#*"$nl"}
      chosen=${answer%%"$nl"*}; answer=${answer#*"$nl"}
      parameters=${answer%"$nl"}
      return
    done
  fi
  choose_own
}

# All tasks of a step must choose alike, or the job hangs. This finds the one folder that they all ask.
begin_prolog() {
  [ "$COLLTUNE" != keep ] || exit 0
  # mpirun starts its daemons as a step of one unbound task a host. Their ranks must get what those beside mpirun get.
  [ "$in_step" ] && [ "$SLURM_NTASKS_PER_NODE,$SLURM_CPU_BIND_TYPE" = 1,none ] && exit 0
  if [ "$1" ]; then
    [ "$1" = "$folder" ] || exit 0
    return
  fi
  target=${COLLTUNE_FROM:-$pinned}
  if [ -z "$in_step" ] && [ "$partitions" ]; then
    # The batch script is a single task. It takes the current release, which all steps of the job then keep.
    find_hardware
    printf "export COLLTUNE_PIN%s\n" "=$SLURM_JOB_ID:$folder" "_CPU=$cpu" "_NETWORK=$adapters"
    case $target in "${folder%/*}"/* | "$partitions"/*) [ -e "$target/../task-prolog.sh" ] || target= ;; esac
  fi
  [ "$target" ] && [ "$target" != "$folder" ] && [ -z "$off" ] || return 0
  [ ! -r "$target/task-prolog.sh" ] || /bin/sh "$target/task-prolog.sh" prolog "$target"
  exit 0
}

caller=$mode pinned= off=
# The hosts of the step. A batch script that was submitted from a step inherits its variables, which then do not add up.
in_step=$SLURM_STEP_NUM_NODES
[ "${SLURM_NNODES:-$in_step}" = "$in_step" ] || in_step=
[ "${SLURM_NTASKS:-$SLURM_STEP_NUM_TASKS}" = "${SLURM_STEP_NUM_TASKS:-$SLURM_NTASKS}" ] || in_step=
case $COLLTUNE in [Oo][Ff][Ff]) off=yes ;; esac
case $COLLTUNE_PIN in "$SLURM_JOB_ID":*) pinned=${COLLTUNE_PIN#*:} ;; esac
case $mode in
  offer)
    caller=$2 hosts=$3 ppn=$4 cpu=$5 adapters=$6
    choose_own
    tell
    [ "$chosen" ] || exit 1
    printf "%s\n" "$from" "$chosen" "$parameters"
    exit 0 ;;
  prolog) begin_prolog "$2" ;;
  unload) off=yes ;;
esac
if [ -z "$off" ] && find_layout; then
  find_hardware
  choose
fi
if [ "$mode" = prolog ] && [ -z "$off" ]; then
  [ "$in_step" ] || [ -z "$partitions" ] || [ "${from:-$folder}" = "$folder" ] || put COLLTUNE_PIN "$SLURM_JOB_ID:$from"
  # Nobody asked for the prolog, so it gives way to whatever the user has set.
  for name in $steering; do note_conflict "$name"; done
  each note_conflict
  [ -z "$conflict" ] || [ -z "$chosen" ] || [ "$chosen" != "$COLLTUNE_SET" ] || exit 0
fi
undo
if [ "$parameters" ] && [ -z "$conflict" ]; then
  each apply
  put COLLTUNE_SET "$chosen"
  put COLLTUNE_FROM "$from"
fi
report
exit 0
