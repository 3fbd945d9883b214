#!/bin/sh
# Put the programs that the tests start, PostgreSQL and promtool, into FOLDER/bin, unless the machine has them.
# Nothing is installed outside FOLDER, and no service is started.
set -eu
mkdir -p "$1/bin"
cd "$1"

debian() { # unpack packages here, with lists of their own, so that it needs no root
    mkdir -p apt/partial
    apt-get download -qq "$@" 2>/dev/null ||
        { apt-get -qq -o Dir::State::Lists="$PWD/apt" update && apt-get -qq -o Dir::State::Lists="$PWD/apt" download "$@"; } ||
        return 1
    for package in ./*.deb; do dpkg-deb --extract "$package" debian; done
    rm -rf apt ./*.deb
}

if ! command -v promtool >/dev/null && [ ! -x bin/promtool ]; then
    # Debian 13 has a package of its own for it; conda-forge's prometheus lacks it.
    if command -v apt-get >/dev/null && { debian prometheus || true; } && { [ -x debian/usr/bin/promtool ] || debian promtool; }; then
        mv debian/usr/bin/promtool bin/
        rm -rf debian
    else
        echo "promtool is missing, so its test will be skipped. It comes with Prometheus." >&2
    fi
fi

if ! command -v initdb >/dev/null && ! ls /usr/lib/postgresql/*/bin/initdb bin/initdb 2>/dev/null | grep -q .; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/postgresql" --override-channels --channel conda-forge postgresql
        ln -sf "$PWD/postgresql/bin/initdb" "$PWD/postgresql/bin/postgres" bin/
    else
        echo "PostgreSQL is missing, so its tests will be skipped. Install it, or micromamba, and run this again." >&2
    fi
fi
