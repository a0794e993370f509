# Sourced by the scripts in this folder: moves to the checkout and defines how things are installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=${CLFIXER_VENV:-$PWD/.venv}
python=${PYTHON:-python3}

install_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here: install your system's equivalents of $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing Debian packages: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Takes pip's name for the project, such as `.[test]`.
install_project() {
    if [[ ! -x $venv/bin/pip ]]; then
        # Debian's Python comes without the module that puts pip into an environment.
        "$python" -c 'import ensurepip' 2>/dev/null || install_debian_packages python3-venv
        "$python" -m venv "$venv"
    fi
    echo "Installing clfixer into $venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --editable "$1"
    # pip compiles nothing for an editable install, and a command that starts from source takes twice as long.
    "$venv/bin/python" -m compileall -q clfixer
    export PATH="$venv/bin:$PATH"
}
