#!/usr/bin/env bash
# Fails unless Rust or Node.js is as new as the project needs. Debian's are too old, so the user installs both.
# Usage: check-version.sh rust|node

source "$(dirname "$0")/lib/common.sh"

# check <name> <least version> <program> <where to get it>
check() {
	local found
	found=$("$3" --version 2>/dev/null | grep -Eo -m 1 '[0-9]+(\.[0-9]+)+' | head -n 1) ||
		die "$1 $2 or later is needed, and there is no working $3 on the PATH. Get it $4."
	printf '%s\n' "$2" "$found" | sort --version-sort --check=quiet ||
		die "$1 $2 or later is needed, and $(command -v "$3") is $found. Get it $4."
}

case ${1:-} in
rust) check Rust "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")" cargo "with rustup" ;;
node) check Node.js "$(sed -n 's/.*"node": ">=\(.*\)".*/\1/p' "$root/scripts/package.json")" node "from nodejs.org" ;;
*) die "usage: check-version.sh rust|node" ;;
esac
