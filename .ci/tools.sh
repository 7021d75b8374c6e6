# shellcheck shell=bash
# .ci/run installs its steps' programs with these functions. Each does nothing if its programs are there.
tools=${XDG_CACHE_HOME:-${TMPDIR:-/tmp}}/mcpvisor-ci

update_apt() {
  [[ ${apt_is_updated:-} ]] || apt-get update -qq
  apt_is_updated=1
}

# An argument is PROGRAM:PACKAGE, or one name if both are the same.
debian() {
  local need missing=()
  for need; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
  done
  ((${#missing[@]})) || return 0
  update_apt
  apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installing such a package would start a server, so this only unpacks it.
unpack() {
  [[ -e $tools/bin/${2##*/} ]] && return
  update_apt
  mkdir -p "$tools/bin" "$tools/$1"
  (cd "$tools/$1" && apt-get download -qq "$1" && dpkg -x ./*.deb .)
  ln -s "$tools/$1/$2" "$tools/bin/"
}

conda() {
  [[ -d $tools/$1/conda-meta ]] || micromamba create -y -q -p "$tools/$1" -c conda-forge "${@:2}"
}

install_linters() {
  debian shellcheck perlcritic:libperl-critic-perl
  conda actionlint actionlint
  PATH=$PATH:$tools/actionlint/bin
}

# The npm packages carry a runtime of the newest Java.
install_package_tools() {
  debian strip:binutils wine wine:wine64
  conda windows --platform win-64 openjdk=17 nodejs=22
  conda windows-jdk --platform win-64 openjdk=24
  BUNDLED_JDK=${BUNDLED_JDK:-$(compgen -G '/usr/lib/jvm/*-25-*' | head -n 1 || true)}
  if [[ ! $BUNDLED_JDK ]]; then
    conda jdk openjdk=25
    BUNDLED_JDK=$tools/jdk/lib/jvm
  fi
  export BUNDLED_JDK WINDOWS_JDK=$tools/windows-jdk/Library/lib/jvm WINDOWS_TOOLS=$tools/windows
}

install_test_tools() {
  debian chromium systemd-analyze:systemd python3 ip:iproute2 script:bsdutils unshare:util-linux strace wine wine:wine64
  debian bwrap:bubblewrap socat rg:ripgrep dbus-daemon dbus-send:dbus-bin gnome-keyring-daemon:gnome-keyring secret-tool:libsecret-tools
  unpack prometheus usr/bin/promtool
  unpack nginx usr/sbin/nginx
  # The conformance suite and the real clients need Node 22. All else runs on the machine's own Node.
  conda node22 nodejs=22
  conda otel-tui otel-tui=0.7.1
  ln -sf "$tools/otel-tui/bin/otel-tui" "$tools/bin/"
  conda windows --platform win-64 openjdk=17 nodejs=22
  PATH=$tools/node22/bin:$PATH e2e/clients/install.sh "$tools/clients"
  export PATH=$tools/bin:$PATH NODE_22=$tools/node22/bin/node WINDOWS_TOOLS=$tools/windows REAL_CLIENTS=$tools/clients
}
