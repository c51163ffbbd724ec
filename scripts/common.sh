# shellcheck shell=bash
# What the scripts share: installing missing packages, and building. Source it at the project's root.

# shellcheck disable=SC2034  # for the scripts that source this one
slurm_packages=(slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core
    mariadb-client-core iproute2)
# shellcheck disable=SC2034
fuzz_packages=(clang-14 libclang-rt-14-dev)
jobs=${METE_JOBS:-$(nproc 2>/dev/null || echo 2)}

say() {
    printf '==> %s\n' "$*" >&2
}

has_command() {
    command -v "$1" >/dev/null
}

has_daemon() {
    PATH=$PATH:/usr/sbin:/sbin has_command "$1"
}

has_header() {
    "${CC:-cc}" -E -x c -include "$1" /dev/null >/dev/null 2>&1
}

# Whether what a Debian package provides is here, however it was installed.
is_present() {
    local dygraphs=share/javascript/dygraphs/dygraph.min.js
    case $1 in
    gcc) has_command "${CC:-cc}" ;;
    ninja-build) has_command ninja ;;
    build-essential) dpkg-query -W -f '${Status}' "$1" | grep -q " installed" ;;
    debhelper) has_command dh ;;
    groff-base) has_command groff ;;
    node-typescript) has_command tsc ;;
    libc6-dev) has_header stdio.h ;;
    uthash-dev) has_header uthash.h ;;
    libjs-dygraphs) [[ -e /usr/$dygraphs || -e /usr/local/$dygraphs ]] ;;
    libyaml-dev) pkg-config --exists yaml-0.1 ;;
    libjansson-dev) pkg-config --exists jansson ;;
    zlib1g-dev) pkg-config --exists zlib ;;
    libzstd-dev) pkg-config --exists libzstd ;;
    libsqlite3-dev) pkg-config --exists sqlite3 ;;
    libevent-dev) pkg-config --exists libevent ;;
    liblua5.4-dev) pkg-config --exists lua-5.4 ;;
    libclang-rt-14-dev) compgen -G "$(clang-14 -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    python3-yaml) PATH=/usr/bin:$PATH python3 -c 'import yaml' ;;
    python3-jsonschema) PATH=/usr/bin:$PATH python3 -c 'import jsonschema' ;;
    python3-websocket) PATH=/usr/bin:$PATH python3 -c 'import websocket' ;;
    tzdata) [[ -e /usr/share/zoneinfo/Europe/Berlin ]] ;;
    slurm-client) has_command sbatch ;;
    munge) has_daemon munged ;;
    mariadb-server-core) has_daemon mariadbd ;;
    mariadb-client-core) has_command my_print_defaults ;;
    iproute2) has_daemon ip ;;
    slurmctld | slurmd | slurmdbd) has_daemon "$1" ;;
    *) has_command "$1" ;;
    esac 2>/dev/null
}

# Runs apt-get as root, without questions.
apt_get() {
    local as_root=()
    [[ $(id -u) == 0 ]] || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

can_install() {
    has_command apt-get && { [[ $(id -u) == 0 ]] || has_command sudo; }
}

# Fetches the package lists, once. One unreachable repository need not stop an installation.
update_lists() {
    [[ -n ${lists_updated:-} ]] || apt_get update || true
    lists_updated=yes
}

# Installs those of the packages that are missing. Fails if any is still missing afterwards.
try_to_install() {
    local package missing=()
    for package; do
        is_present "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if can_install; then
        say "Installing with apt-get, as root: ${missing[*]}"
        update_lists
        apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null && return 0
    fi
    say "These packages are missing, by their Debian names: ${missing[*]}"
    return 1
}

# The same, for root, with packages whose services must start neither now nor at the next boot.
# Packages that were already here keep their services as they are.
try_to_install_dormant() (
    local package added=() policy=/usr/sbin/policy-rc.d
    for package; do
        is_present "$package" || added+=("$package")
    done
    ((${#added[@]})) || exit 0
    if can_install && [[ ! -e $policy ]]; then
        trap 'rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy" && chmod 755 "$policy"
    fi
    try_to_install "${added[@]}" || exit
    for package in "${added[@]}"; do
        systemctl disable "$package" || update-rc.d "$package" disable || true
    done &>/dev/null
)

require() {
    try_to_install "$@" && return 0
    say "Install them, then run this again."
    exit 2
}

# Usage: require_build_packages [MORE...]
require_build_packages() {
    require gcc libc6-dev cmake ninja-build pkg-config \
        libyaml-dev libjansson-dev zlib1g-dev libzstd-dev uthash-dev libsqlite3-dev \
        libevent-dev liblua5.4-dev libjs-dygraphs "$@"
}

# Usage: configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    # CMake refuses to change the generator of a folder that is already in use.
    [[ ! -e $folder/CMakeCache.txt ]] || generator=()
    cmake -S . -B "$folder" "${generator[@]}" "$@" >/dev/null
}

# Leaves the optimised program at build/mete. Usage: build_program [CMAKE_OPTION...]
build_program() {
    configure build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DMETE_SANITIZE=OFF "$@"
    cmake --build build --target mete --parallel "$jobs" >&2
}
