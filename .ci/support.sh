# Installs tools for the scripts beside this file, which source it.

has() { command -v "$1" >/dev/null; }

# Installs those of the Debian packages that are missing. Elsewhere, that is left to the user.
apt_install() {
  has apt-get || return 0
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get -o DPkg::Lock::Timeout=300 update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# apt-get with package lists of its own, for architecture $1, under $work, so that the system's
# are left alone.
private_apt() {
  local state=$work/apt-$1
  local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o APT::Sandbox::User=root
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Dir::State::Status=/dev/null
    -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/sources")
  if [[ ! -f $state/updated ]]; then
    mkdir -p "$state"/{lists/partial,cache/archives/partial,sources}
    { cat /etc/apt/sources.list /etc/apt/sources.list.d/*.list 2>/dev/null || true; } |
      sed -n '/^deb /{p;s/^deb /deb-src /p}' >"$state/sources.list"
    { sed -s -e 's/^Types: deb$/Types: deb deb-src/' -e '$G' /etc/apt/sources.list.d/*.sources || true; } \
      >"$state/sources/all.sources"
    apt-get "${options[@]}" update
    touch "$state/updated"
  fi
  apt-get "${options[@]}" "${@:2}"
}

# Puts the source of Debian's oneTBB in the folder $1.
unpack_tbb_source() {
  mkdir -p "$1"
  (cd "$1/.." && private_apt "$(dpkg --print-architecture)" source --download-only onetbb)
  tar -xf "$1"/../onetbb_*.orig.tar.* -C "$1" --strip-components=1
}

# conda_install PREFIX PACKAGE... makes PREFIX from conda-forge, unless it is there. It ends the shell
# with 77, for a skip, where there is no micromamba or, as on Arm, conda-forge may lack a package.
conda_install() {
  [[ ! -d $1/conda-meta ]] || return 0
  has micromamba || { echo "micromamba is not installed"; exit 77; }
  micromamba create --quiet --yes --override-channels -c conda-forge --prefix "$@" && return 0
  rm -rf "$1"
  [[ $(uname -m) == x86_64 ]] || { echo "conda-forge did not supply ${*:2}"; exit 77; }
  return 1
}

# run_each FOLDER KIND NAME... runs the function KIND_NAME for each name, with its output in
# FOLDER/NAME.log, and prints a line about it. Exit status 77 is a skip, whose reason is the last line.
run_each() {
  local folder=$1 kind=$2 name status start failed=0
  shift 2
  mkdir -p "$folder"
  for name in "$@"; do
    declare -F "${kind}_$name" >/dev/null || { echo "there is no $kind named $name" >&2; exit 2; }
  done
  for name in "$@"; do
    start=$SECONDS
    set +e
    (set -e; "${kind}_$name") >"$folder/$name.log" 2>&1
    status=$?
    set -e
    case $status in
      0) printf '%-20s passed in %d s\n' "$name" $((SECONDS - start)) ;;
      77) printf '%-20s SKIPPED: %s\n' "$name" "$(tail -n 1 "$folder/$name.log")" ;;
      *) failed=1; tail -n 40 "$folder/$name.log"; printf '%-20s FAILED: see %s\n' "$name" "$folder/$name.log" ;;
    esac
  done
  return $failed
}
