# Chooses the set that fits this job, and prints what must change in the environment.
# This program has no single quote, so that it stays readable inside the files that quote it.
#
# Ranks that read different rules hang, or compute wrong results. So only a process that is alone in its job looks at
# what can change or differ between hosts: the current release, the hardware and the release of Open MPI. That is the
# shell that loads env.sh or a module, or the task prolog of a batch script. It leaves its findings in the environment,
# as COLLTUNE_OFFER_1, COLLTUNE_OFFER_2 and so on. The tasks of an srun step inherit the same offers and choose only
# among those. mpirun hands its own MCA variables to all ranks, so its daemons must add none.
#
#   shell            for env.sh
#   load, unload     for a module
#   (no argument)    as the task prolog of a batch script or of a step
#   mpirun WORD...   for our wrapper of mpirun, with the arguments of mpirun
#   offers           prints the offers of this folder

# Says why no rules apply, to a user who has asked for them.
explain() { case $mode in shell | load) notice="no rules are applied: $1" ;; esac; }

for_user() {
  starts_daemon && exit 0
  if is_rank; then
    [ "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" != 0 ] || [ "$mode" = unload ] ||
      notice="nothing is changed inside a rank, because ranks could then differ. Load the rules before mpirun or srun"
    return
  fi
  withdraw_offers
  put COLLTUNE_FROM
  [ "$off" ] || { list_offers; publish_offers; }
  [ -z "$COLLTUNE_OFFER_1" ] || put COLLTUNE_FROM "$folder"
  record_hardware
  choose
  apply
}

# Whether the user has loaded a folder other than a release of this site, such as commutative/ or a run.
loaded_own_choice() {
  [ "$COLLTUNE_FROM" ] || return
  [ "$partitions" ] || return 0
  case $COLLTUNE_FROM in "${folder%/*}"/* | "$partitions"/*) [ -e "$COLLTUNE_FROM/../task-prolog.sh" ] ;; esac
}

# A batch script can still load another Open MPI or opt out, so it gets no rules yet. Each srun step chooses when it
# starts, and so does mpirun, through a wrapper on PATH. An Open MPI that the script loads comes before that wrapper.
for_batch_script() {
  take_back
  # Makes Lmod choose again when the script loads Open MPI.
  put __COLLTUNE_SEEN_MPI
  [ -z "$COLLTUNE_WRAPPERS" ] || put_without PATH : "$COLLTUNE_WRAPPERS"
  put COLLTUNE_WRAPPERS
  withdraw_offers
  loaded_own_choice || list_offers
  [ "$off" ] || publish_offers
  record_hardware
  choose
  case $folder in *:*) return ;; esac
  [ "$parameters" ] && [ -x "$folder/wrappers/mpirun" ] && [ -x /bin/bash ] || return
  put COLLTUNE_WRAPPERS "$folder/wrappers"
  put PATH "$COLLTUNE_WRAPPERS:$PATH"
}

for_mpirun() {
  # The wrapper starts the mpirun on PATH, whatever this variable says.
  unset COLLTUNE_MPI
  for word; do case $word in --tune | -tune | --tune=* | -am | --am | coll_tuned_* | coll_han_*) return ;; esac; done
  is_rank && return
  choose
  apply_unless_user_objects
}

for_step() {
  [ "$COLLTUNE_OFFER_1$off" ] && [ "$SLURM_STEP_NUM_TASKS" != 1 ] || return
  choose
  # mpirun starts its daemons as a step of one task a host, with --mpi=none. Before 4.1.1 it could omit that option.
  if [ "$SLURM_STEP_NUM_TASKS" = "$SLURM_STEP_NUM_NODES" ]; then
    case ${SLURM_MPI_TYPE:-none},$release in none,* | *,4.0* | *,4.1.0*) return ;; esac
  fi
  apply_unless_user_objects
  missing=
  [ "$conflict" ] || each_parameter note_missing
  [ "$missing" ] || return
  # This task cannot know whether the other hosts see the file. If they do, the job would hang.
  printf "colltune: %s cannot read %s. To run without rules, export COLLTUNE=off\n" "$SLURMD_NODENAME" "$missing" >&2
  exit 1
}

mode=${1:-prolog} off= for_shell= conflict= release=
case $COLLTUNE in [Oo][Ff][Ff]) off=yes ;; esac
case $mode in
  offers) printf "%s\n" "$own_offers"; exit 0 ;;
  prolog | mpirun) [ "$COLLTUNE" != keep ] || exit 0 ;;
esac
find_ancestors
case $mode in
  shell) for_shell=yes; for_user ;;
  load) for_user ;;
  unload) off=yes; for_user ;;
  mpirun) for_shell=yes; for_mpirun "$@" ;;
  prolog) if in_step; then mode=step; for_step; else mode=batch; for_batch_script; fi ;;
  *) exit 2 ;;
esac
report
