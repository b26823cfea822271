# Chooses the set that fits this job, and prints what must change in the environment.
# This program has no single quote, so that it stays readable inside the files that quote it.
#
# Ranks that read different rules hang, or compute wrong results. So only a process that is alone in its job looks at
# what can change or differ between hosts: the current release, the hardware and the release of Open MPI. Such a process
# is the shell that loads env.sh or a module, the task prolog of a batch script, or our wrapper of srun or mpirun. It
# leaves its findings in the environment, with the sets as COLLTUNE_OFFER_1, COLLTUNE_OFFER_2 and so on. The tasks of an
# srun step inherit these variables and choose by them alone. mpirun hands its own MCA variables to all ranks, so its
# daemons must add none.
#
# The first argument is the mode:
#   shell            for env.sh
#   load, unload     for a module
#   (no argument)    as the task prolog of a batch script or of a step
#   srun, mpirun, mpiexec    for our wrapper of that launcher, followed by its arguments
#   offers           prints the offers of this folder
#   which            prints the choice and its grounds, for "colltune which"

# Records why no rules apply. Only a user who has asked for the rules is told.
explain() { case $mode in shell | load | which) notice="no rules are applied: $1" ;; esac; }

# Chooses and applies a set for a user who sources env.sh, or loads or unloads the module.
for_user() {
  starts_daemon && exit 0
  if is_rank; then
    [ "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" != 0 ] || [ "$mode" = unload ] ||
      notice="nothing is changed inside a rank, because ranks could then differ. Load the rules before mpirun or srun"
    return
  fi
  withdraw_offers
  [ "$off" ] || list_offers
  publish_offers
  put COLLTUNE_FROM ${COLLTUNE_OFFER_1:+"$folder"}
  choose
  apply
}

for_which() {
  withdraw_offers
  list_offers
  publish_offers
  choose
  [ "$COLLTUNE_OFFER_1" ] || find_layout
  [ -z "$COLLTUNE_WRAPPERS" ] || [ "$chosen" = "$COLLTUNE_SET" ] || find_conflict
  printf "%s\n" "chosen=$chosen" "changes=${parameters:+yes}" "off=$off" "hosts=$hosts" "ppn=$ppn" "ranks=$SLURM_NTASKS" "queue=$queue" \
    "cpu=$COLLTUNE_CPU" "adapters=$COLLTUNE_NETWORK" "found=$found" "conflict=$conflict" "notice=$notice" \
    "warning=$warning" "$refused"
  exit 0
}

# Whether the user has loaded other rules than this prolog offers, such as commutative/, the candidate or a run. The
# prolog then keeps the offers of the user. This same folder in any release of this site does not count as other rules.
loaded_own_choice() {
  [ "$COLLTUNE_FROM" ] || return
  [ "$partitions" ] || return 0
  ours=${folder%"$family"} theirs=${COLLTUNE_FROM%"$family"}
  [ "$theirs$family" = "$COLLTUNE_FROM" ] || return 0
  case $theirs in "${ours%/*}"/* | "$partitions"/*)
    [ -e "$theirs/../task-prolog.sh" ] || [ "$theirs" -ef "$theirs/../../candidate" ] ;;
  esac
}

# A batch script can still load another Open MPI or opt out, so it gets no rules yet. srun and mpirun get theirs when
# they start, through wrappers on PATH. An Open MPI that the script loads comes before the wrapper of mpirun.
for_batch_script() {
  take_back
  # Makes Lmod choose again when the script loads Open MPI.
  put __COLLTUNE_SEEN_MPI
  [ -z "$COLLTUNE_WRAPPERS" ] || for kind in mpi slurm; do put_without PATH : "$COLLTUNE_WRAPPERS/$kind"; done
  put COLLTUNE_WRAPPERS
  withdraw_offers
  loaded_own_choice || list_offers
  publish_offers
  [ "$COLLTUNE_OFFER_1" ] && [ -x "$folder/wrappers/slurm/srun" ] && [ -x /bin/bash ] || return
  case $folder in *:*) return ;; esac
  # Wrap mpirun only if a set fits the job, because "which mpirun" then shows the wrapper.
  choose
  longer=${parameters:+$folder/wrappers/mpi:}$folder/wrappers/slurm:$PATH
  # Before 22.05, Slurm cuts a line of the prolog at 4096 bytes.
  [ ${#longer} -lt 4000 ] || return
  put COLLTUNE_WRAPPERS "$folder/wrappers"
  put PATH "$longer"
}

# Checks the offers and looks for Open MPI again, just before a launch. The batch script may have changed PATH since it
# began, and "module purge" takes the offers away.
renew_offers() {
  withdraw_offers
  [ "$offers" ] || list_offers
  publish_offers
  notice=
}

for_mpirun() {
  is_rank && return
  # The wrapper starts the mpirun on PATH, whatever this variable says.
  unset COLLTUNE_MPI
  options=$*
  case " $options " in *" --tune"[" "=]* | *" -tune "* | *" --am "* | *" -am "*) conflict=yes ;; esac
  renew_offers
  choose
  apply_unless_user_objects
}

# Whether this step may be the daemons of mpirun, which it starts with one task a host and --mpi=none. Open MPI 4.1.0
# and older may omit that option, so under them every step of one task a host counts.
may_be_daemons() {
  [ "$SLURM_STEP_NUM_TASKS" = "$SLURM_STEP_NUM_NODES" ] || return
  case ${SLURM_MPI_TYPE:-none},$found in none,* | *,4.0.* | *,4.1.0*) ;; *) return 1 ;; esac
}

# Chooses and applies a set in one task of an srun step, from the inherited offers alone.
for_step() {
  [ "$COLLTUNE_OFFER_1$off" ] && [ "$SLURM_STEP_NUM_TASKS" != 1 ] || return
  recall_mpi
  may_be_daemons && return
  choose
  missing=
  each_parameter note_missing
  [ -z "$missing" ] || [ "$SLURM_STEP_NUM_NODES" != 1 ] || chosen= parameters=
  apply_unless_user_objects
  [ "$missing" ] && [ "$parameters" ] && [ -z "$conflict" ] || return
  # This task cannot know whether the other hosts see the file. If they do, the job would hang.
  printf "print colltune: %s cannot read %s. To run without rules, export COLLTUNE=off\n" "$SLURMD_NODENAME" "$missing"
  exit 1
}

mode=${1:-prolog} off= for_shell= conflict= options= bin= hosts= ppn= queue=
# A guarded script asks the guarded scripts of the sites for other hardware, so $family is added to their paths.
case $folder in */guarded) family=/guarded ;; *) family= ;; esac
case $COLLTUNE in [Oo][Ff][Ff]) off=yes ;; esac
case $mode in
  offers) printf "%s\n" "$own_offers"; exit 0 ;;
  prolog | srun | mpirun | mpiexec) [ "$COLLTUNE" != keep ] || exit 0 ;;
esac
find_ancestors
case $mode in
  shell) for_shell=yes; for_user ;;
  load) for_user ;;
  which) for_which ;;
  unload) off=yes; for_user ;;
  srun) for_shell=yes; renew_offers ;;
  mpirun | mpiexec) for_shell=yes; for_mpirun "$@" ;;
  prolog) if in_step; then mode=step; for_step; else mode=batch; for_batch_script; fi ;;
  *) exit 2 ;;
esac
report
