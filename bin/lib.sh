# Shared by the scripts of this project: finds what they need, and installs it where a script asks for that.
# Source it with $root set to the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/colltune
jar=$root/tuner/target/colltune.jar

say() { echo "colltune: $*" >&2; }
die() { say "$@"; exit 3; }
have() { command -v "$1" >/dev/null 2>&1; }

# Sets JAVA_HOME to a JDK of version 25 or later, if there is one.
find_jdk() {
  local home version on_path=
  if have javac; then on_path=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")"); fi
  for home in "${JAVA_HOME:-}" "$on_path" /usr/lib/jvm/* "$cache/jdk/lib/jvm"; do
    [[ -x $home/bin/javac && -r $home/release ]] || continue
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    if ((${version:-0} >= 25)); then
      export JAVA_HOME=$home
      # Maven 3.8 uses what JDK 25 warns about.
      export MAVEN_OPTS="--sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED -Djansi.mode=strip ${MAVEN_OPTS:-}"
      return 0
    fi
  done
  return 1
}

find_maven() {
  have mvn || PATH=$PATH:$cache/maven/bin
  have mvn
}

# Debian's gcc can be installed without the C library's headers.
find_gcc() {
  have gcc || PATH=$PATH:$cache/gcc/bin
  gcc -E -x c -include stdio.h /dev/null >/dev/null 2>&1
}

# Builds the jar if it is missing or older than the source.
build_jar() {
  local sources=("$root"/pom.xml "$root"/{algorithms,rules-out,tuner}/{pom.xml,src/main})
  [[ ! -f $jar || -n $(find "${sources[@]}" -newer "$jar" -print -quit) ]] || return 0
  find_maven || die "building needs Maven 3.8 or later. Install it, or run $root/bin/quickstart"
  find_gcc || die "building needs gcc. Install it, or run $root/bin/quickstart"
  say "building $jar"
  mvn --batch-mode --quiet --file "$root/pom.xml" --projects tuner --also-make -Dquick -Dmaven.test.skip package >&2 || die "the build failed"
}

# Installs Debian packages, where this is Debian and we may.
apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  have apt-get || return 1
  if ((EUID != 0)); then
    have sudo && sudo -n true 2>/dev/null || return 1
    apt=(sudo "${apt[@]}")
  fi
  if [[ -z ${apt_updated:-} ]]; then
    "${apt[@]}" update >&2 || true
    apt_updated=1
  fi
  apt-cache show "$@" >/dev/null 2>&1 || return 1
  say "installing Debian's $*"
  "${apt[@]}" install --yes --no-install-recommends "$@" >&2
}

# Unpacks a Debian package into a folder of the cache, without installing it.
apt_unpack() (
  [[ ! -d $cache/$1 ]] || return 0
  have apt-get && mkdir -p "$cache" && work=$(mktemp -d "$cache/unpack.XXXXXX") && cd "$work" || return 1
  trap 'rm -rf "$work"' EXIT
  say "unpacking Debian's $1 in $cache/$1"
  download() { apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$1" >&2; }
  # Installing what is there already brings the package lists up to date.
  { download "$1" || { apt_install tcl && download "$1"; }; } && dpkg-deb --extract ./*.deb files && mv files "$cache/$1"
)

# Installs conda-forge packages into a folder of the cache.
conda_install() {
  have micromamba || return 1
  say "installing conda-forge's ${*:2} in $cache/$1"
  micromamba create --quiet --yes --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# need COMMAND PACKAGE...
need() {
  have "$1" || apt_install "${@:2}" || die "$1 is missing. Install it (on Debian: apt-get install ${*:2})"
}

need_build_tools() {
  find_jdk || { { apt_install openjdk-25-jdk-headless || conda_install jdk 'openjdk=25'; } && find_jdk; } ||
    die "JDK 25 is missing. Install one and set JAVA_HOME, or install micromamba and run this again"
  find_maven || { { apt_install maven || conda_install maven maven; } && find_maven; } ||
    die "Maven is missing. Install Maven 3.8 or later (on Debian: apt-get install maven)"
  find_gcc || { { apt_install gcc libc6-dev || conda_install gcc gcc; } && find_gcc; } ||
    die "gcc is missing. Install it with the C library's headers (on Debian: apt-get install gcc libc6-dev)"
}

# Sets mpi5 to the prefix of an Open MPI 5.
need_open_mpi5() {
  mpi5=${COLLTUNE_TEST_MPI5:-$cache/openmpi5}
  [[ -x $mpi5/bin/mpirun ]] || conda_install openmpi5 'openmpi=5.0' ||
    die "Open MPI 5 is missing. Set COLLTUNE_TEST_MPI5 to its prefix, or install micromamba and run this again"
}

# Sets mpi_old to the prefix of Open MPI 5.0.0, which has faults that later patch releases lack.
need_old_open_mpi() {
  mpi_old=${COLLTUNE_TEST_MPI_OLD:-$cache/openmpi-5.0.0}
  [[ -x $mpi_old/bin/mpirun ]] || conda_install openmpi-5.0.0 'openmpi=5.0.0' ||
    die "Open MPI 5.0.0 is missing. Set COLLTUNE_TEST_MPI_OLD to its prefix, or install micromamba and run this again"
}

need_open_mpi() {
  have ompi_info || PATH=$PATH:$cache/openmpi5/bin
  have ompi_info || apt_install openmpi-bin libopenmpi-dev || conda_install openmpi5 'openmpi=5.0' ||
    die "Open MPI is missing. Install 4.1 or 5.0 (on Debian: apt-get install openmpi-bin libopenmpi-dev)"
  hash -r
}

# Debian ships the native half of Open MPI's Java bindings but no mpi.jar, so compile that from the source package.
make_mpi_jar() (
  local version libdir target work package
  version=$(ompi_info --version | sed -n '1s/.* v//p')
  libdir=$(ompi_info --parsable --path libdir | sed -n 's/^path:libdir://p')
  target=$cache/mpi-$version.jar
  [[ ! -f $target && ! -f $libdir/mpi.jar ]] || return 0
  [[ -e $libdir/libmpi_java.so ]] && have apt-get && dpkg-query --search "$libdir/libmpi_java.so" >/dev/null 2>&1 || return 1
  package=$(dpkg-query --show --showformat '${source:Version}' openmpi-bin)
  say "making $target from Debian's openmpi source package"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  cd "$work"
  # A scratch list of sources, derived from the machine's own, leaves the system's alone.
  mkdir -p parts lists/partial classes "$cache"
  sed -s -e 's/^Types:.*/Types: deb-src/' -e '$G' /etc/apt/sources.list.d/{debian,ubuntu}.sources >parts/own.sources 2>/dev/null || true
  sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >parts/own.list 2>/dev/null || true
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true
  "${apt[@]}" source --download-only "openmpi=$package" >&2 &&
    tar --extract --file openmpi_*.orig.tar.?z --wildcards '*/ompi/mpi/java/java/*.java' &&
    "$JAVA_HOME/bin/javac" -nowarn -Xlint:none -d classes ./*/ompi/mpi/java/java/*.java 2>/dev/null &&
    "$JAVA_HOME/bin/jar" --create --file "$target.part" -C classes . &&
    mv "$target.part" "$target"
)
