#!/usr/bin/env bash
# Puts the extension into the machine's PHP, for the CLI and for FPM.

source "$(dirname "$0")/lib/common.sh"

php=$(php_version)
version=$(extension_version)

# install replaces the file and does not write into it, so running processes keep their copy.
as_root install -m 644 "$extension" "$(extension_folder)/queuety.so"
as_root install -m 644 "$root/packaging/queuety.ini" "/etc/php/$php/mods-available"
as_root phpenmod -v "$php" queuety

echo "Installed Queuety $version for PHP $php. Restart PHP-FPM (systemctl restart php$php-fpm) and any workers to load it."
