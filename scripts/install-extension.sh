#!/usr/bin/env bash
# Puts the extension into the machine's PHP, for the CLI and for FPM.

source "$(dirname "$0")/lib/common.sh"

extension=${QUEUETY_EXTENSION:-$root/target/release/libqueuety.so}
version=$(php_version)

php -n -d extension="$extension" --ri queuety >/dev/null || die "PHP $version cannot load $extension"

# install replaces the file and does not write into it, so running processes keep their copy.
as_root install -m 644 "$extension" "$(php -n -r 'echo PHP_EXTENSION_DIR;')/queuety.so"
printf '; priority=20\nextension=queuety.so\n' | as_root tee "/etc/php/$version/mods-available/queuety.ini" >/dev/null
as_root phpenmod -v "$version" queuety

echo "Installed for PHP $version. Restart PHP-FPM (systemctl restart php$version-fpm) and any workers to load it."
