#!/bin/sh
# Builds the ROM with sdcc 4.2.0 (Debian 12): build.sh [OUTPUT]
set -eu
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sdcc -msm83 --Werror "$here/trapland.c" -o "$scratch/trapland.ihx"
# -yN leaves Nintendo's logo out of the header.
makebin -Z -yN -yn TRAPLAND "$scratch/trapland.ihx" "${1:-$here/trapland.gb}"
