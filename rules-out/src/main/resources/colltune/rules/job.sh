# Finds out about the job of this process: its layout, rank mapping, hardware and Open MPI.

# Sets $ancestors to the command lines of the processes above this one. A command line can hold the text of this
# program. So each pattern for $ancestors is written in two pieces, which keeps it from matching its own text.
find_ancestors() {
  pid=$PPID files=
  while [ "${pid:-0}" -gt 0 ] && read -r status 2>/dev/null <"/proc/$pid/stat"; do
    files="$files /proc/$pid/cmdline"
    set -- ${status##*") "}
    pid=$2
  done
  ancestors=$(command -p cat $files </dev/null 2>/dev/null | command -p tr "\0" " ")
}

# Whether srun started this process. A batch script that was submitted from a step inherits the variables of that step,
# but the title of its slurmstepd gives it away.
in_step() {
  [ "$SLURM_STEP_NUM_TASKS" ] || return
  case $ancestors in *slurmstepd:" [$SLURM_JOB_ID.batch]"* | *slurmstepd:" [$SLURM_JOB_ID.interactive]"*) return 1 ;; esac
}

# Whether this is the shell that ssh runs to start a daemon of mpirun, which gets the address of mpirun as a parameter.
starts_daemon() { case $ancestors in *mca" "[op]rte_hnp_uri" "*) ;; *) return 1 ;; esac; }

# Whether this step runs nothing but a shell for the user to type in, as "srun --pty bash" does.
is_interactive_step() {
  [ "$SLURM_PTY_PORT" ] || return
  task=${ancestors%%" slurmstepd"": ["*}
  while case ${task##*" "} in -*) [ "$task" != "${task% *}" ] ;; *) false ;; esac; do task=${task% *}; done
  case ${task##*[/" "]} in sh | bash | zsh | ksh | csh | tcsh) ;; *) return 1 ;; esac
}

# Whether this process is one of several ranks or tasks that run the same script.
is_rank() {
  [ "$OMPI_COMM_WORLD_SIZE" ] || { in_step && [ "$SLURM_STEP_NUM_TASKS" != 1 ] && ! is_interactive_step; }
}

is_count() { case $1 in "" | *[!0-9]* | ??????????*) return 1 ;; esac; [ "$1" -gt 0 ]; }

# Sets $ppn to the highest count in a list such as 2(x3),1.
fullest_host() {
  ppn=0
  IFS=,
  for count in $1; do
    count=${count%%\(*}
    is_count "$count" || { ppn=0; break; }
    [ "$count" -le "$ppn" ] || ppn=$count
  done
  unset IFS
}

# Sets $hosts to the host count and $ppn to the ranks on the fullest host. Both stay empty outside an allocation. Fails
# if the job is heterogeneous or its layout cannot be read, since no set can fit such a job.
find_layout() {
  hosts= ppn=
  # The parts of a heterogeneous job see different layouts, and yet share communicators.
  if [ "$SLURM_HET_SIZE" ]; then
    [ "$mode" != which ] || explain "the parts of a heterogeneous job could get different rules"
    return 1
  fi
  if [ "$mode" = step ]; then
    hosts=$SLURM_STEP_NUM_NODES; fullest_host "$SLURM_STEP_TASKS_PER_NODE"
  elif [ "$SLURM_JOB_NUM_NODES" ]; then
    hosts=$SLURM_JOB_NUM_NODES; fullest_host "$SLURM_TASKS_PER_NODE"
  elif [ "$PBS_NODEFILE" ]; then
    counts=$(command -p awk "{ sub(/\r/, \"\") } NF { if (!n[\$1]++) h++; if (n[\$1] > k) k = n[\$1] }
      END { print h + 0, k + 0 }" 2>/dev/null <"$PBS_NODEFILE") || counts="0 0"
    hosts=${counts% *} ppn=${counts#* }
  fi
  hosts=${COLLTUNE_HOSTS:-$hosts} ppn=${COLLTUNE_PPN:-$ppn}
  [ -z "$hosts$ppn" ] || { is_count "$hosts" && is_count "$ppn"; } && return
  explain "the layout of this job is not known. Set COLLTUNE_HOSTS and COLLTUNE_PPN to whole numbers"
  return 1
}

# Sets $mapping to block or cyclic if the job asks for a mapping, and else to nothing. The options of mpirun override
# the MCA variables, which override SLURM_DISTRIBUTION.
find_mapping() {
  mapping=
  case $mode in mpirun | mpiexec) set -- ;; *) set -- "$SLURM_DISTRIBUTION" ;; esac
  [ "$mode" = step ] || set -- "$@" "$OMPI_MCA_rmaps_base_mapping_policy" "$PRTE_MCA_rmaps_default_mapping_policy"
  case " $options " in
    *"-map-by"[" "=]*) set -- "${options#*-map-by[ =]}" ;;
    *"-bynode "*) set -- node ;;
  esac
  for policy; do
    case ${policy%%[ :,=]*} in
      "" | "*") ;;
      cyclic | plane | arbitrary | [Nn][Oo][Dd][Ee]) mapping=cyclic ;;
      *) mapping=block ;;
    esac
  done
}

# Records the processor and the network adapters of a compute node, which then stand for all hosts of the job.
record_hardware() {
  put COLLTUNE_CPU
  put COLLTUNE_NETWORK
  [ "$COLLTUNE_OFFER_1" ] && [ "$SLURMD_NODENAME$PBS_NODEFILE" ] && [ -r /proc/cpuinfo ] || return 0
  # x86 gives a name; aarch64 gives the numbers of the maker and the part.
  name=
  while read -r first second _ rest && [ "$first" ]; do
    case "$first $second" in "model name" | "CPU implementer" | "CPU part") name=${name:+$name }$rest ;; esac
  done </proc/cpuinfo
  put COLLTUNE_CPU ${name:+"$name"}
  set -- $(set +f; LC_ALL=C command -p sort -u /sys/class/infiniband/*/device/device 2>/dev/null)
  put COLLTUNE_NETWORK "${*:-no RDMA}"
}

# Sets $search to the folders in which to look for MPI: COLLTUNE_MPI/bin if that is set, or else PATH without our
# wrappers.
find_search_path() {
  search=
  IFS=:
  for dir in $PATH; do
    case $dir in "" | "${COLLTUNE_WRAPPERS:-/dev/null}"/*) ;; *) search=$search$dir: ;; esac
  done
  unset IFS
  [ -z "$COLLTUNE_MPI" ] || search=$COLLTUNE_MPI/bin:
}

# Sets $bin to the folder of the first MPI on the search path, and $found to its release if that is an Open MPI.
# For the tasks of a step, it records the release and the search path as far as that folder.
record_mpi() {
  put COLLTUNE_MPI_RELEASE
  put COLLTUNE_MPI_PATH
  bin= found= passed=
  [ "$COLLTUNE_OFFER_1" ] || return
  find_search_path
  while [ "$search" ] && [ -z "$bin" ]; do
    dir=${search%%:*} search=${search#*:} passed=$passed$dir:
    if [ "$COLLTUNE_MPI" ] || [ -x "$dir/ompi_info" ] || [ -x "$dir/mpirun" ]; then bin=$dir; fi
  done
  [ "$bin" ] && [ -x "$bin/ompi_info" ] || return
  # From 5.0 on, ompi_info loads every component before it answers. The mpirun beside it does not. Both need a HOME.
  found=$(HOME=${HOME:-/} "$bin/mpirun" --version 2>/dev/null </dev/null)
  case $found in
    *"(Open MPI) "*) found=${found#*"(Open MPI) "} ;;
    *) found=$(HOME=${HOME:-/} "$bin/ompi_info" --version 2>/dev/null </dev/null); found=${found#"Open MPI v"} ;;
  esac
  found=${found%%"$nl"*}
  put COLLTUNE_MPI_RELEASE "$found"
  put COLLTUNE_MPI_PATH "$passed"
}

# Sets $found to the recorded release of Open MPI, or to nothing if PATH has since changed ahead of that Open MPI. The
# tasks of a step must not search PATH again, because a folder may have different contents on different hosts.
recall_mpi() {
  find_search_path
  case $search in "$COLLTUNE_MPI_PATH"*) found=$COLLTUNE_MPI_RELEASE ;; *) found= ;; esac
}
