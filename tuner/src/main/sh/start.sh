# Starts Java for colltune. The start scripts of a checkout and of a release archive source this file.

# Java keeps file names and arguments beyond ASCII only in a UTF-8 locale, and cron has none.
# The programs that colltune runs get the user's own LC_ALL back.
[ "$(locale charmap 2>&1)" = UTF-8 ] || export COLLTUNE_USERS_LC_ALL="${LC_ALL:-}" LC_ALL=C.UTF-8

# start_colltune JAVA JAR ARGUMENT...
start_colltune() {
  # Java's optimizing compiler (tier 4) would disturb ranks that are being timed. Only the fit command, which
  # computes a lot on large inputs, gets it.
  case ${3:-} in fit) colltune_tier=4 ;; *) colltune_tier=1 ;; esac
  colltune_java=$1
  shift
  # Under ulimit -v, Java's heap takes half of the limit. The class space, code cache and malloc arenas must fit the rest.
  # A user's job under profile or compare gets the user's own MALLOC_ARENA_MAX back.
  export COLLTUNE_USERS_MALLOC_ARENA_MAX="${MALLOC_ARENA_MAX:-}" MALLOC_ARENA_MAX=1
  exec "$colltune_java" -XX:+UseSerialGC -XX:TieredStopAtLevel="$colltune_tier" -XX:-UsePerfData \
    -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=48m -jar "$@"
}
