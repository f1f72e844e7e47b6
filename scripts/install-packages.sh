#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for a purpose.
# Usage: install-packages.sh [build] [site] [test] [lint] [dist] [test-packages]

source "$(dirname "$0")/lib/common.sh"

wanted=()
for purpose; do
	case $purpose in
	build) wanted+=(build-essential php-cli php-dev libclang-dev) ;;
	site) wanted+=(php-cli php-fpm php-mysql php-xml php-mbstring php-curl mariadb-server openssl libfcgi-bin) ;;
	test) wanted+=(phpunit php-apcu chromium chromium-driver) ;;
	lint) wanted+=(php-codesniffer shellcheck) ;;
	dist) wanted+=(dpkg-dev zip) ;;
	test-packages) wanted+=(composer git supervisor) ;;
	*) die "unknown purpose '$purpose': use build, site, test, lint, dist or test-packages" ;;
	esac
done

command -v dpkg-query >/dev/null || die "this needs Debian or Ubuntu; elsewhere, install the like of: ${wanted[*]}"

missing=()
for package in "${wanted[@]}"; do
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

# Only the programs are needed, so keep the packages from starting their services.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
	trap 'as_root rm -f "$policy"' EXIT
	printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
	as_root chmod +x "$policy"
fi

echo "Installing ${missing[*]}"
as_root apt-get update -qq
# --no-remove: mariadb-server must never displace an installed MySQL.
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-remove "${missing[@]}"
