# Changes the environment. Each change is made in this shell first, and the function report prints all for the caller.
#
# The set in effect is recorded, so that it can be undone. COLLTUNE_SET is its folder and COLLTUNE_NAMES lists its
# parameters. For each parameter, COLLTUNE_OURS_name is our value and COLLTUNE_WAS_name is the value that it replaced.
set +eu -f
nl="
"
# ASCII has this character for separating fields. No path of ours holds it, and Lmod would mangle a tab.
separator=$(printf "\037")
watched=mca_base_envar_file_prefix
guard=colltune_guard
touched= notice= warning=

# Sets $value to the value of the variable named $1. Fails if that variable is not set.
get() { eval "value=\${$1-}; [ \"\${$1+set}\" ]"; }

# Sets a variable or, without a value, unsets it.
put() {
  case " $touched " in
    *" $1 "*) ;;
    *) touched="$touched $1"; eval "before_$1=\${$1+set}\${$1-}" ;;
  esac
  if [ $# = 2 ]; then eval "$1=\$2"; else unset "$1"; fi
}

# put_with NAME SEPARATOR ITEM adds an item to the end of a list that lacks it, and put_without takes it out.
put_with() {
  get "$1"
  case $2$value$2 in *"$2$3$2"*) ;; *) put "$1" "${value:+$value$2}$3" ;; esac
}

put_without() {
  get "$1"; list=$2$value$2
  case $list in *"$2$3$2"*)
    list=${list%%"$2$3$2"*}$2${list#*"$2$3$2"}; list=${list#"$2"}; list=${list%"$2"}
    put "$1" ${list:+"$list"} ;;
  esac
}

# Prints the changes and the notice, and ends the program. With $for_shell they are shell commands. Otherwise they are
# the lines "export NAME=VALUE" and "unset NAME", as Slurm and our modules read them.
report() {
  lines=
  for name in $touched; do
    eval "[ \"\$before_$name\" = \"\${$name+set}\${$name-}\" ]" && continue
    if ! get "$name"; then
      lines="${lines}unset $name$nl"
    elif [ "$for_shell" ]; then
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
      case $value in *"$nl"*) exit 0 ;; esac
      lines="${lines}export $name=$value$nl"
    fi
  done
  printf %s "$lines"
  [ -z "$notice$warning" ] || printf "colltune: %s\n" "${notice:-$warning}" >&2
  exit 0
}

# Whether a parameter has a value that we did not give it.
users_own() { get "OMPI_MCA_$1" && eval "[ \"set\$value\" != \"\${COLLTUNE_OURS_$1+set}\${COLLTUNE_OURS_$1-}\" ]"; }

# Restores the earlier values of the parameters of the set in effect. A value that the user has changed since is kept.
take_back() {
  # If the user has named a rules file since then, it needs the switch that we turned on, so the switch stays on.
  kept=
  { [ "$conflict" ] || users_own coll_tuned_dynamic_rules_filename; } && kept=coll_tuned_use_dynamic_rules
  users_own coll_han_dynamic_rules_filename && kept="$kept coll_han_use_dynamic_file_rules"
  for name in $COLLTUNE_NAMES; do
    case $name in *[!A-Za-z0-9_]*) continue ;; esac
    [ "$name" = $guard ] && get "COLLTUNE_OURS_$name" && stop_preloading "$value"
    if [ "$name" = $watched ]; then
      get "COLLTUNE_OURS_$name" && put_without "OMPI_MCA_$name" , "$value"
    elif get "OMPI_MCA_$name" && ! users_own "$name"; then
      case " $kept " in
        *" $name "*) ;;
        *) if get "COLLTUNE_WAS_$name"; then put "OMPI_MCA_$name" "$value"; else put "OMPI_MCA_$name"; fi ;;
      esac
    fi
    put "COLLTUNE_OURS_$name"
  done
  put COLLTUNE_SET
}

# Does what take_back does, and also forgets which values the set had replaced.
unload() {
  take_back
  for name in $COLLTUNE_NAMES; do
    case $name in *[!A-Za-z0-9_]*) ;; *) put "COLLTUNE_WAS_$name" ;; esac
  done
  put COLLTUNE_NAMES
}

# Calls a function with the name and the value of each of the $parameters.
each_parameter() {
  left=$parameters$separator
  while pair=${left%%"$separator"*}; left=${left#*"$separator"}; [ "$pair" ]; do "$1" "${pair%%=*}" "${pair#*=}"; done
}

apply_parameter() {
  if [ "$1" = $watched ]; then
    # Our parameter file goes after the files of the user, which therefore win.
    put_with "OMPI_MCA_$1" , "$2"
  else
    # Environment Modules empties the variables that an earlier part of the same command has unset.
    get "OMPI_MCA_$1" && { [ "$value" ] || [ "$mode" != load ]; } && put "COLLTUNE_WAS_$1" "$value"
    put "OMPI_MCA_$1" "$2"
  fi
  [ "$1" != $guard ] || preload "$2"
  put "COLLTUNE_OURS_$1" "$2"
  put COLLTUNE_NAMES "${COLLTUNE_NAMES:+$COLLTUNE_NAMES }$1"
}

# Replaces the set in effect by $chosen, which may be none.
apply() {
  unload
  [ "$parameters" ] && [ -z "$conflict" ] || return 0
  each_parameter apply_parameter
  put COLLTUNE_SET "$chosen"
}

# Sets $conflict to the parameter $1 if the user has given it a value, in the environment or among the $options of
# mpirun, that the chosen set would replace or be overridden by. A value that the user has already let a script or a
# module replace is no conflict.
note_conflict() {
  [ "$1" != $watched ] || return
  case " $options " in *" $1 "* | *" OMPI_MCA_$1="*) conflict=$1 ;; esac
  users_own "$1" || return
  theirs=$value
  get "COLLTUNE_WAS_$1" && [ "$value" = "$theirs" ] && return
  case $separator$parameters$separator in *"$separator$1=$theirs$separator"*) ;; *) conflict=$1 ;; esac
}

find_conflict() {
  for name in $steering; do note_conflict "$name"; done
  each_parameter note_conflict
}

# Applies the chosen set unless it conflicts with a setting of the user. The user did not ask for the task prolog, so
# the prolog gives way. If the chosen set is already in effect, a conflict leaves the environment as it is.
apply_unless_user_objects() {
  find_conflict
  [ "$conflict" ] && [ "$chosen" ] && [ "$chosen" = "$COLLTUNE_SET" ] || apply
}
