#!/usr/bin/env bash
# Runs Mago's static analysis on the plugin.

source "$(dirname "$0")/lib/common.sh"

if [[ ! -x $mago_home/bin/mago ]]; then
	# An optimised build takes far longer than it could ever save on a project of this size.
	CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=256 \
		cargo install "mago@$mago_version" --locked --root "$mago_home"
fi
"$root/scripts/fetch-wordpress.sh"

# mago.toml cannot name the cache folder, so it reads WordPress and WP-CLI through this link.
mkdir -p "$root/.cache"
ln -sfn "$wordpress_files" "$root/.cache/includes"

cd "$root" || exit
"$mago_home/bin/mago" analyze "$@"
